"""While people watch: provisional scores, and cutting ahead what their reels will need."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from mindframes_api.catalog.records import JobRecord, VideoRecord, ViewingRecord
from mindframes_api.http.idempotency import new_id
from mindframes_api.http.schemas.reels import MomentChoice
from mindframes_api.pipeline import job_graph
from mindframes_api.pipeline.job_records import Scope, message_of
from mindframes_api.server import Server
from mindframes_shared.contracts import codec
from mindframes_shared.contracts.messages import Notice
from mindframes_shared.contracts.recordings import LIVE_FEATURES, LIVE_ORIGIN, STOP, ScoreViewing
from mindframes_shared.contracts.reels import CutAhead
from mindframes_shared.domain.eeg.features import FEATURES_DTYPE
from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.playback import Playback
from mindframes_shared.domain.timeline import Interval, Scores, Span
from mindframes_shared.storage.inputs import in_recording_time

REFRESH_S = 10
KEEP_S = 6 * REFRESH_S
# Also how long it is until the next look, for a reel that needed no encoding.
KEEP_AHEAD_S = 120
FIRST_CUT_S = 60  # before that there is nothing to choose from
MAX_CUTTING_AHEAD = 4  # over all viewings; more would only wait until their moments were out of date
# These jobs belong to a recording and to no viewing, which keeps them out of the viewing's `work` events.
_PROVISIONAL = "parent_id = ? AND kind = 'ScoreViewing' AND viewing_id IS NULL"
_AHEAD = "parent_id = ? AND kind = 'CutAhead'"


def latest_provisional(server: Server, recording: JobRecord) -> JobRecord | None:
    return server.catalog.first(
        JobRecord, f"{_PROVISIONAL} AND status = 'done' ORDER BY seq DESC", recording.id
    )


def refresh_provisional(server: Server, recording: JobRecord) -> None:
    """Nothing is asked for while the last of its kind is unfinished, so a busy server never falls behind."""
    catalog, folder = server.catalog, server.storage.job(recording.id)
    if (folder / STOP).exists():
        _hand_over_if_stranded(server, recording)
        return
    if not (folder / LIVE_FEATURES).exists():
        return
    last = catalog.first(JobRecord, f"{_PROVISIONAL} ORDER BY seq DESC", recording.id)
    viewing = catalog.get(ViewingRecord, recording.viewing_id)
    job = job_graph.scoring_job(server, viewing, recording, features_id=None)
    if not job.events or (last and last.status == "queued"):
        return
    if last and last.status == "done" and _is_up_to_date(last, job, folder):  # the headband is away
        catalog.update(last, expires_at=time.time() + KEEP_S)
        return
    scope = replace(Scope.under(recording), viewing_id=None)
    video = catalog.get(VideoRecord, viewing.video_id)
    cuts_ahead = video.source_id and video.has_video and _is_time_to_cut(server, recording)
    with catalog.transaction():
        # What is made from the scores goes when they do, so it is kept for as long.
        scores = server.jobs.submit(job, scope, new_id(), KEEP_AHEAD_S if cuts_ahead else KEEP_S)
        if cuts_ahead:
            moments = job_graph.choose(server, video, MomentChoice(), scores.id, viewing, KEEP_AHEAD_S)
            ahead = CutAhead(source_id=video.id, moments_id=moments.id, suffix=message_of(moments).suffix)
            server.jobs.submit(ahead, scope, new_id(), KEEP_AHEAD_S)


def stop_cutting_ahead(server: Server, recording: JobRecord) -> None:
    """The reel itself needs the processors now."""
    for ahead in server.catalog.select(JobRecord, f"{_AHEAD} AND status = 'queued'", recording.id):
        server.jobs.cancel(ahead)


def announce_score(server: Server, job: JobRecord) -> None:
    """Once a provisional scoring is done, tell the viewer how the interval that they are in has scored."""
    if job.viewing_id is not None:
        return
    recording = server.catalog.get(JobRecord, job.parent_id)
    with suppress(FileNotFoundError, InputError):  # the recording has just ended, or has no usable log
        origin_unix_s, _ = server.storage.read(recording.id, LIVE_ORIGIN, tuple[float, bool])
        asked, scores = message_of(job), server.jobs.result(job)
        recorded = Span(0, _latest_second_s(server.storage.job(recording.id) / LIVE_FEATURES))
        runs = Playback.of(in_recording_time(asked.events, origin_unix_s)).runs(recorded, asked.duration_s)
        if runs and (interval := _latest_watched(scores, runs[-1])):
            data = vars(interval) | {"simulated": scores.simulated}
            server.notices.tell(Notice(str(recording.viewing_id), "score", data))


def _hand_over_if_stranded(server: Server, recording: JobRecord) -> None:
    """A stopped recording needs its own host no more: any worker can file what is on the disk."""
    job = message_of(recording)
    if job.worker and ("ingest", job.worker) not in server.jobs.workers:
        server.catalog.update(recording, message=codec.encode(msgspec.structs.replace(job, worker=None)))
        server.jobs.retry(recording)


def _is_up_to_date(last: JobRecord, job: ScoreViewing, folder: Path) -> bool:
    with suppress(FileNotFoundError):
        has_grown = (folder / LIVE_FEATURES).stat().st_mtime > last.created_at - 1
        return not has_grown and message_of(last).events == job.events
    return True


def _is_time_to_cut(server: Server, recording: JobRecord) -> bool:
    if _latest_second_s(server.storage.job(recording.id) / LIVE_FEATURES) < FIRST_CUT_S:
        return False
    last = server.catalog.first(JobRecord, f"{_AHEAD} ORDER BY seq DESC", recording.id)
    if last and last.status == "queued":
        return False
    if last and last.status == "done" and not server.jobs.result(last):
        return False
    ((n_cutting,),) = server.catalog.run(
        "SELECT count(*) FROM jobs WHERE status = 'queued' AND kind = 'CutAhead'"
    )
    return bool(n_cutting < MAX_CUTTING_AHEAD)


def _latest_second_s(path: Path) -> float:
    last_row = max(path.stat().st_size // FEATURES_DTYPE.itemsize - 1, 0)
    rows = np.fromfile(path, FEATURES_DTYPE, count=1, offset=last_row * FEATURES_DTYPE.itemsize)
    return float(np.nansum(rows["start_s"]))


def _latest_watched(scores: Scores, run: Span) -> Interval | None:
    """An interval that has only just begun counts as unwatched, so then it is the one before."""
    seen = (one for one in reversed(scores.intervals) if one.start_s < run.end_s and one.end_s > run.start_s)
    return next((interval for interval in seen if interval.signal != "unwatched"), None)
