"""Which jobs lead from a viewing to its scores and moments.

Each is found by its inputs, so a changed playback log, model or edit simply asks for other jobs.
"""

from mindframes_api.catalog import jobs as job_rows
from mindframes_api.catalog import viewings
from mindframes_api.catalog.records import JobRecord, VideoRecord, ViewerRecord, ViewingRecord
from mindframes_api.pipeline.balance import favours_of
from mindframes_api.pipeline.edits import fold
from mindframes_api.pipeline.errors import ConflictError
from mindframes_api.pipeline.job_records import Scope
from mindframes_api.pipeline.reel_formats import default_suffix
from mindframes_api.pipeline.server import Server
from mindframes_shared.contracts.content import AnalyzeVideo, Transcribe
from mindframes_shared.contracts.recordings import ExtractFeatures, RecordLive, ScoreViewing
from mindframes_shared.contracts.reels import ChooseMoments
from mindframes_shared.domain.choice import Choice, has_few_words
from mindframes_shared.domain.playback import steady_playback
from mindframes_shared.domain.timeline import INTERVAL_S, Edits, PlaybackEvent


def recording_of(server: Server, viewing_id: str) -> JobRecord | None:
    """Of several, the newest that did not fail."""
    return next(iter(job_rows.recordings_of(server.catalog, viewing_id)), None)


def needed_recording(server: Server, viewing: ViewingRecord) -> JobRecord:
    recording = recording_of(server, viewing.id)
    if recording is None:
        raise ConflictError("This viewing has no recording yet; upload one, or start a live one.")
    return recording


def is_live(recording: JobRecord | None) -> bool:
    return recording is not None and recording.kind == RecordLive.__name__


def is_empty(recording: JobRecord) -> bool:
    """It failed for want of usable samples. One that only broke off, as on a full disk, may be retried."""
    return recording.status == "failed" and not recording.retry_after


def is_going_on(recording: JobRecord) -> bool:
    return is_live(recording) and recording.status == "queued" and recording.stopped_at is None


def playback_of(server: Server, viewing_id: str, *, live: bool) -> tuple[PlaybackEvent, ...]:
    """Without a log, an uploaded recording began with the video and ran beside it."""
    events = viewings.playback_log(server.catalog, viewing_id, live=live)
    return events if events or live else steady_playback()


def edits_of(server: Server, viewing_id: str) -> Edits:
    return fold(viewings.edits_of(server.catalog, viewing_id))


def finished_tracks_id(server: Server, video_id: str) -> str | None:
    tracks = job_rows.tracks_of(server.catalog, video_id)
    return tracks.id if tracks and tracks.status == "done" else None


def features(server: Server, recording: JobRecord) -> JobRecord:
    return server.jobs.derive(ExtractFeatures(recording_id=recording.id), Scope.under(recording), keep_s=None)


def scoring_job(
    server: Server, viewing: ViewingRecord, recording: JobRecord, features_id: str
) -> ScoreViewing:
    model_id = server.catalog.get(ViewerRecord, viewing.viewer_id).model_id
    return ScoreViewing(
        recording_id=recording.id,
        features_id=features_id,
        events=playback_of(server, viewing.id, live=is_live(recording)),
        duration_s=server.catalog.get(VideoRecord, viewing.video_id).duration_s,
        interval_s=viewing.interval_s,
        model_id=model_id,
        tracks_id=finished_tracks_id(server, viewing.video_id) if model_id else None,
    )


def scores(server: Server, viewing: ViewingRecord) -> JobRecord:
    recording = needed_recording(server, viewing)
    if is_going_on(recording):  # its playback log is not complete
        raise ConflictError("The recording is still going on; stop it first.")
    with server.catalog.transaction(viewing.viewer_id):
        job = scoring_job(server, viewing, recording, features(server, recording).id)
        return server.jobs.derive(job, Scope.under(recording))


def moments(server: Server, viewing: ViewingRecord, choice: Choice, suffix: str | None = None) -> JobRecord:
    with server.catalog.transaction(viewing.viewer_id):
        video = server.catalog.get(VideoRecord, viewing.video_id)
        scores_id = scores(server, viewing).id if recording_of(server, viewing.id) else None
        return server.jobs.derive(
            choosing_job(server, video, choice, scores_id, viewing, suffix), Scope.of(viewing)
        )


def choosing_job(
    server: Server,
    video: VideoRecord,
    choice: Choice,
    scores_id: str | None,
    viewing: ViewingRecord | None,
    suffix: str | None = None,
) -> ChooseMoments:
    """Without a viewing, the moments are an audience's."""
    recorded = scores_id is not None
    edits = edits_of(server, viewing.id) if viewing else Edits()
    events = playback_of(server, viewing.id, live=False) if viewing and not recorded else ()
    has_own = bool(edits.kept) or any(event.kind == "mark" for event in events)
    transcript_id = video.transcript_id
    if choice.reads_words and not transcript_id and (choice.by == "words" or not (recorded or has_own)):
        transcript_id = _awaited_words(server, video, choice)
    return ChooseMoments(
        source_id=video.source_id,
        duration_s=video.duration_s,
        interval_s=viewing.interval_s if viewing else INTERVAL_S,
        suffix=suffix or default_suffix(server, video),
        choice=choice,
        edits=edits,
        events=events,
        scores_id=scores_id,
        tracks_id=_tracks_id(server, video, choice, recorded=recorded, has_own=has_own),
        transcript_id=transcript_id,
        favours=favours_of(server, viewing.viewer_id) if viewing else None,
    )


def analyze(server: Server, video: VideoRecord, job: AnalyzeVideo | None = None) -> JobRecord:
    if video.source_id is None or not video.has_video:
        raise ConflictError(
            "Content tracks need a video file with pictures, and this is a link or a podcast."
        )
    require_content_worker(server)
    job = job or AnalyzeVideo(source_id=video.id, duration_s=video.duration_s)
    return server.jobs.derive(job, Scope(video.id), keep_s=None)


def has_content_worker(server: Server) -> bool:
    return any(service == "content" for service, _ in server.jobs.workers)


def require_content_worker(server: Server) -> None:
    if not has_content_worker(server):
        raise ConflictError(
            "This needs the content service, which is not running; "
            "start it with `./run --with content serve` or `docker-compose --profile content up`.",
        )


def _awaited_words(server: Server, video: VideoRecord, choice: Choice) -> str | None:
    """With nothing else to go by, moments wait for the video to be transcribed."""
    latest = job_rows.newest(server.catalog, Transcribe, video_id=video.id)
    if latest and latest.status == "queued":
        return latest.id
    if not latest and video.source_id and has_content_worker(server):
        job = Transcribe(source_id=video.id, duration_s=video.duration_s)
        return server.jobs.derive(job, Scope(video.id), keep_s=None).id
    if choice.by == "auto" and (job_rows.tracks_of(server.catalog, video.id) or _can_analyze(server, video)):
        return None
    lacks = (
        "This video has no words yet"
        if choice.by == "words"
        else "This viewing has no recording, and its video no words"
    )
    raise ConflictError(f"{lacks}; add subtitles to the video, or have it transcribed.")


def _tracks_id(
    server: Server, video: VideoRecord, choice: Choice, *, recorded: bool, has_own: bool
) -> str | None:
    """Moments never wait for analysis that they do not need. `has_own`: the viewer marked or kept some."""
    if not choice.needs_pictures(recorded=recorded, few_words=True):
        return None
    if choice.by == "auto" and video.transcript_id:
        transcript = server.jobs.outcome(server.catalog.get(JobRecord, video.transcript_id))
        if not transcript.is_done or not has_few_words(transcript.result, video.duration_s):
            return None
    if (tracks := job_rows.tracks_of(server.catalog, video.id)) and tracks.status != "failed":
        return tracks.id
    is_optional = choice.by == "auto" and not choice.fill
    return None if is_optional and (has_own or not _can_analyze(server, video)) else analyze(server, video).id


def _can_analyze(server: Server, video: VideoRecord) -> bool:
    return bool(video.source_id and video.has_video and has_content_worker(server))


def captions_of(server: Server, reel_id: str) -> JobRecord | None:
    return job_rows.captions_of_each(server.catalog, [reel_id]).get(reel_id)
