"""Cutting ahead: encoding, while the viewer watches, the pieces that the reel will probably need."""

import time

from mindframes_editor.cutting.containers import container_for
from mindframes_editor.cutting.plan import plan_reel
from mindframes_editor.cutting.video.stretches import Piece
from mindframes_editor.handlers import cache
from mindframes_shared.bus.subscriptions import Context
from mindframes_shared.contracts.reels import CutAhead, Described
from mindframes_shared.runtime.progress import part

# No piece is begun after this long. By then the moments have changed, and other viewers want their turn.
TURN_S = 10


def cut_ahead(job: CutAhead, context: Context) -> None:
    """The result says whether this reel needs any encoding."""
    storage, end_s = context.storage, time.monotonic() + TURN_S
    pieces = _pieces(job, context)
    for piece in cache.uncached(storage, job.source_id, pieces):
        cache.fill(storage, job.source_id, [piece], part(context.progress, 0, 0))
        if time.monotonic() > end_s:
            break
    if pieces:
        cache.evict(storage, context.settings.piece_cache_mb * 10**6)
    storage.finish(job.job_id, bool(pieces))


def _pieces(job: CutAhead, context: Context) -> tuple[Piece, ...]:
    selection = context.storage.result(job.moments_id, Described).selection
    if not any(selection.exact):  # every moment starts on a keyframe, so the source need not be opened
        return ()
    return plan_reel(
        context.storage.source(job.source_id),
        selection.moments,
        container_for(job.suffix),
        exact=selection.exact,
        progress=part(context.progress, 0, 0),
    ).pieces
