"""Cutting a reel across replicas: one plans, any renders a part, and whichever finishes last joins."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mindframes_editor.cutting.containers import container_for
from mindframes_editor.cutting.join import join_reel
from mindframes_editor.cutting.pieces import piece_path
from mindframes_editor.cutting.plan import Plan, plan_reel
from mindframes_editor.cutting.playable import make_playable
from mindframes_editor.cutting.splice import render_lane
from mindframes_editor.cutting.text import Subtitles
from mindframes_editor.cutting.video.stretches import Piece
from mindframes_editor.handlers import cache
from mindframes_editor.selection.select import as_cut
from mindframes_editor.wording import chapters_of
from mindframes_shared.bus.subscriptions import Context
from mindframes_shared.contracts.exports import OUTPUT
from mindframes_shared.contracts.reels import Described, MakePlayable, MakeReel, RenderPart
from mindframes_shared.runtime.progress import Progress, part
from mindframes_shared.storage.files import sync

PLAN, LANE = "plan", "lane.nut"  # in a reel's folder, until it is joined
# Small pieces travel together, since each part opens the source afresh.
PART_FRAMES = 240


@dataclass(frozen=True)
class _Planned:
    job: MakeReel
    described: Described
    plan: Plan


def make_reel(job: MakeReel, context: Context) -> Iterator[RenderPart]:
    storage = context.storage
    described = storage.result(job.moments_id, Described)
    if job.source_id is None:
        storage.finish(job.job_id, described)
        return
    plan = plan_reel(
        storage.source(job.source_id),
        described.selection.moments,
        container_for(job.suffix),
        exact=described.selection.exact,
        reencode=job.reencode,
        progress=part(context.progress, 0, 0),
    )
    missing = cache.uncached(storage, job.source_id, plan.pieces)
    if not missing:  # nothing to share out
        _render_lane(job.job_id, job.source_id, plan, context, part(context.progress, 0, 0.7))
        _join(_Planned(job, described, plan), context, part(context.progress, 0.7, 1))
        return
    storage.write(job.job_id, PLAN, _Planned(job, described, plan))
    # The same parts whatever the cache holds, so that a job queued again counts to the same total.
    parts = [(), *_in_parts(plan.pieces)]
    for index, pieces in enumerate(parts):
        yield RenderPart(
            job_id=job.job_id, index=index, total=len(parts), source_id=job.source_id, pieces=pieces
        )


def render_part(share: RenderPart, context: Context) -> None:
    storage = context.storage
    planned = storage.read(share.job_id, PLAN, _Planned)
    plan = planned.plan
    if share.pieces:
        pieces = plan.pieces
        cache.fill(storage, share.source_id, [pieces[at] for at in share.pieces], context.progress)
    else:
        _render_lane(share.job_id, share.source_id, plan, context, context.progress)
    storage.write_part(share.job_id, share.index, True)
    with storage.all_parts(share.job_id, share.total, bool) as parts:
        if parts:
            _join(planned, context, part(context.progress, 1, 1))


def make_playable_copy(job: MakePlayable, context: Context) -> None:
    output = context.storage.job(job.job_id) / f"{OUTPUT}.mp4"
    make_playable(context.storage.source(job.source_id), output, context.progress)
    sync(output)
    context.storage.finish(job.job_id, None)


def _in_parts(pieces: Sequence[Piece]) -> Iterator[tuple[int, ...]]:
    first = n_frames = 0
    for at, piece in enumerate(pieces, 1):
        n_frames += piece.count
        if n_frames >= PART_FRAMES or at == len(pieces):
            yield tuple(range(first, at))
            first, n_frames = at, 0


def _render_lane(job_id: str, source_id: str, plan: Plan, context: Context, progress: Progress) -> None:
    if plan.lane:
        render_lane(
            context.storage.source(source_id),
            plan.lane,
            context.storage.job(job_id) / LANE,
            threads=context.settings.threads,
            progress=progress,
        )


def _join(planned: _Planned, context: Context, progress: Progress) -> None:
    job, described, plan, storage = planned.job, planned.described, planned.plan, context.storage
    source_id, selection, folder = str(job.source_id), described.selection, storage.job(job.job_id)
    cache.fill(storage, source_id, plan.pieces, part(progress, 0, 0))  # any that were evicted meanwhile
    pieces_folder, output = cache.cache_folder(storage, source_id), folder / f"{OUTPUT}{job.suffix}"
    join_reel(
        storage.source(source_id),
        plan,
        pieces_folder,
        folder / LANE,
        output,
        chapters=chapters_of(selection.moments, selection.transcript),
        subtitles=[Subtitles(selection.transcript)],
        progress=progress,
    )
    sync(output)
    cut = replace(selection, moments=as_cut(selection.moments, plan.spans))
    storage.finish(job.job_id, replace(described, selection=cut))
    for name in (PLAN, LANE):
        (folder / name).unlink(missing_ok=True)
    if plan.pieces:
        spent = [piece_path(pieces_folder, piece) for piece in plan.pieces]
        cache.evict(storage, context.settings.piece_cache_mb * 10**6, spent)
