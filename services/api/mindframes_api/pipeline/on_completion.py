"""What the catalog records once a job of each kind is done."""

from collections.abc import Callable
from functools import partial
from typing import Any

from mindframes_api.catalog import deletion, search, viewings
from mindframes_api.catalog import jobs as job_rows
from mindframes_api.catalog.records import JobRecord, VideoRecord, ViewerRecord, ViewingRecord
from mindframes_api.pipeline import balance, job_graph, provenance
from mindframes_api.pipeline.server import Server
from mindframes_shared.contracts import codec
from mindframes_shared.contracts.content import (
    AnalyzeVideo,
    CaptionReel,
    Captions,
    ImportSubtitles,
    Transcribe,
    Transcript,
)
from mindframes_shared.contracts.kinds import JOB_KINDS
from mindframes_shared.contracts.learning import CompareWithWords, TrainModel
from mindframes_shared.contracts.recordings import ExtractFeatures, ReadRecording, RecordLive
from mindframes_shared.contracts.reels import Described, MakePlayable, MakeReel
from mindframes_shared.contracts.reports.learning import TrainingReport
from mindframes_shared.domain.timeline import Cue
from mindframes_shared.runtime.clock import now_s

KEEP_REPLACED_S = 3600  # something may still be being made from it


def on_completion(server: Server) -> dict[str, Callable[[JobRecord, Any], None]]:
    by_kind: dict[type, Callable[[Server, JobRecord, Any], None]] = {
        ReadRecording: _recording_arrived,
        RecordLive: _recording_arrived,
        ExtractFeatures: _replace_older,
        AnalyzeVideo: _replace_older,
        MakePlayable: _replace_older,
        Transcribe: _transcript_arrived,
        ImportSubtitles: _transcript_arrived,
        MakeReel: _reel_made,
        CaptionReel: _reel_captioned,
        TrainModel: _model_trained,
        CompareWithWords: balance.compared,
    }
    return {kind.__name__: partial(step, server) for kind, step in by_kind.items()}


def _recording_arrived(server: Server, recording: JobRecord, _summary: object) -> None:
    """An earlier recording goes only now that its replacement has been read."""
    others = job_rows.recordings_of(server.catalog, str(recording.viewing_id))
    if older := [one.id for one in others if (one.seq or 0) < (recording.seq or 0)]:
        deletion.delete_jobs(server.catalog, older)
    if not any(job_graph.is_going_on(one) for one in others):
        job_graph.scores(server, server.catalog.get(ViewingRecord, recording.viewing_id))
    balance.reconsider(server, str(recording.viewer_id))


def _replace_older(server: Server, job: JobRecord, _result: object) -> None:
    """What an earlier version made of the same input would otherwise be kept for good."""
    owner = {"parent_id": job.parent_id} if job.parent_id else {"video_id": job.video_id}
    for other in job_rows.every(server.catalog, JOB_KINDS[job.kind], **owner):
        if (other.seq or 0) < (job.seq or 0) and other.expires_at is None:
            job_rows.expire_at(server.catalog, other.id, now_s() + KEEP_REPLACED_S)


def _transcript_arrived(server: Server, transcript: JobRecord, cues: Transcript) -> None:
    if transcript.expires_at is not None:  # it had been replaced, and was only made again for a reel
        return
    catalog = server.catalog
    catalog.lock(transcript.video_id)
    video = catalog.get(VideoRecord, transcript.video_id)
    if video.transcript_id != transcript.id:
        job_rows.expire_at(catalog, video.transcript_id, now_s() + KEEP_REPLACED_S)
    catalog.update(video, transcript_id=transcript.id)
    search.index(catalog, "transcript", video.id, None, search.in_passages(cues))
    for viewer_id in viewings.raters_of(catalog, video.id):
        balance.reconsider(server, viewer_id)


def _reel_made(server: Server, reel: JobRecord, described: Described) -> None:
    pairs = zip(described.selection.moments, described.words, strict=True)
    _index_moments(server, reel, [Cue(moment.start_s, moment.end_s, words) for moment, words in pairs])


def _reel_captioned(server: Server, job: JobRecord, captions: Captions) -> None:
    cues = [
        Cue(one["start_s"], one["end_s"], f"{one['caption']} {one['words']}".strip())
        for one in captions.moments
    ]
    _index_moments(server, job, cues)
    _replace_older(server, job, captions)


def _index_moments(server: Server, job: JobRecord, cues: list[Cue]) -> None:
    if job.viewing_id:
        search.index(server.catalog, "moment", str(job.video_id), job.viewing_id, cues)


def _model_trained(server: Server, model: JobRecord, report: TrainingReport) -> None:
    # The model is kept for good, and the labels that it was given, which may be others', are not.
    server.catalog.update(model, expires_at=None, message=codec.encode(TrainModel(viewings=())))
    provenance.trace(server, model)
    if report.promoted:
        server.catalog.update(server.catalog.get(ViewerRecord, model.viewer_id), model_id=model.id)
        balance.reconsider(server, str(model.viewer_id))
