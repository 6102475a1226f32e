"""Cutting a reel across replicas: one plans, any renders a part, and whichever finishes last joins."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mindframes_editor.cutting.containers import container_for
from mindframes_editor.cutting.join import join_reel
from mindframes_editor.cutting.plan import Plan, plan_reel
from mindframes_editor.cutting.playable import make_playable
from mindframes_editor.cutting.splice import render_lane
from mindframes_editor.cutting.text import Subtitles
from mindframes_editor.cutting.video.stretches import Piece
from mindframes_editor.handlers.cache import PieceCache
from mindframes_editor.selection.select import as_cut
from mindframes_editor.wording import chapters_of
from mindframes_shared.bus.parts import gathered
from mindframes_shared.bus.subscriptions import Context
from mindframes_shared.contracts.exports import OUTPUT
from mindframes_shared.contracts.reels import Described, MakePlayable, MakeReel, RenderPart
from mindframes_shared.runtime.progress import Progress, part
from mindframes_shared.storage.keys import job_key

PLAN, LANE = "plan", "lane.nut"  # stored with a reel until it is joined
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
    with context.source(job.source_id) as source:
        plan = plan_reel(
            source,
            described.selection.moments,
            container_for(job.suffix),
            exact=described.selection.exact,
            reencode=job.reencode,
            progress=part(context.progress, 0, 0),
        )
        if not PieceCache(context, job.job_id, job.source_id).uncached(plan.pieces):  # nothing to share out
            with storage.workspace(job.job_id) as folder:
                _render_lane(source, plan, folder, context, part(context.progress, 0, 0.7))
                _join(_Planned(job, described, plan), source, folder, context, part(context.progress, 0.7, 1))
            return
    storage.write(job.job_id, PLAN, _Planned(job, described, plan))
    # The same parts whatever the cache holds, so that a job queued again counts to the same total.
    parts = [(), *_in_parts(plan.pieces)]
    for index, pieces in enumerate(parts):
        yield RenderPart(
            job_id=job.job_id, index=index, total=len(parts), source_id=job.source_id, pieces=pieces
        )


def render_part(share: RenderPart, context: Context) -> None:
    storage, lane_key = context.storage, job_key(share.job_id, LANE)
    planned = storage.read(share.job_id, PLAN, _Planned)
    plan = planned.plan
    with context.source(share.source_id) as source:
        if share.pieces:
            pieces = plan.pieces
            cache = PieceCache(context, share.job_id, share.source_id)
            cache.fill(source, [pieces[at] for at in share.pieces], context.progress)
        elif plan.lane:
            with storage.workspace(share.job_id) as folder:
                _render_lane(source, plan, folder, context, context.progress)
                storage.put_file(lane_key, folder / LANE)
        with gathered(share, True, bool, context) as parts:
            if parts:
                with storage.workspace(share.job_id) as folder:
                    if plan.lane:
                        storage.fetch(lane_key, folder / LANE)
                    _join(planned, source, folder, context, part(context.progress, 1, 1))
                storage.delete(job_key(share.job_id, PLAN), lane_key)


def make_playable_copy(job: MakePlayable, context: Context) -> None:
    storage = context.storage
    with context.source(job.source_id) as source, storage.workspace(job.job_id) as folder:
        make_playable(source, output := folder / f"{OUTPUT}.mp4", context.progress)
        storage.put_file(job_key(job.job_id, output.name), output)
    storage.finish(job.job_id, None)


def _in_parts(pieces: Sequence[Piece]) -> Iterator[tuple[int, ...]]:
    first = n_frames = 0
    for at, piece in enumerate(pieces, 1):
        n_frames += piece.count
        if n_frames >= PART_FRAMES or at == len(pieces):
            yield tuple(range(first, at))
            first, n_frames = at, 0


def _render_lane(source: Path, plan: Plan, folder: Path, context: Context, progress: Progress) -> None:
    if plan.lane:
        render_lane(source, plan.lane, folder / LANE, threads=context.settings.threads, progress=progress)


def _join(planned: _Planned, source: Path, folder: Path, context: Context, progress: Progress) -> None:
    """`folder` is a workspace that holds the lane."""
    job, described, plan, storage = planned.job, planned.described, planned.plan, context.storage
    selection, output = described.selection, folder / f"{OUTPUT}{job.suffix}"
    cache = PieceCache(context, job.job_id, str(job.source_id))
    cache.collect(source, plan.pieces, folder, part(progress, 0, 0))
    join_reel(
        source,
        plan,
        folder,
        folder / LANE,
        output,
        chapters=chapters_of(selection.moments, selection.transcript),
        subtitles=[Subtitles(selection.transcript)],
        progress=progress,
    )
    if storage.is_done(job.job_id):  # by another worker, whose reel someone may be reading
        return
    storage.put_file(job_key(job.job_id, output.name), output)
    cut = replace(selection, moments=as_cut(selection.moments, plan.spans))
    storage.finish(job.job_id, replace(described, selection=cut))
    if plan.pieces:
        cache.evict(spent=plan.pieces)
