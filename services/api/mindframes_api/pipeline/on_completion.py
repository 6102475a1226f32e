"""What the catalog records once a job of each kind is done."""

from collections.abc import Callable
from functools import partial

from mindframes_api.catalog import search
from mindframes_api.catalog.records import JobRecord, ViewingRecord
from mindframes_api.live.provisional import announce_score
from mindframes_api.pipeline import balance, job_graph
from mindframes_api.server import Server
from mindframes_shared.contracts import codec
from mindframes_shared.contracts.content import CaptionReel, ImportSubtitles, Transcribe
from mindframes_shared.contracts.learning import CompareWithWords, TrainModel
from mindframes_shared.contracts.recordings import ReadRecording, RecordLive, ScoreViewing
from mindframes_shared.contracts.reels import MakeReel
from mindframes_shared.domain.timeline import Cue


def on_completion(server: Server) -> dict[str, Callable[[JobRecord], None]]:
    by_kind = {
        ReadRecording: _recording_arrived,
        RecordLive: _recording_arrived,
        ScoreViewing: announce_score,
        Transcribe: _transcript_arrived,
        ImportSubtitles: _transcript_arrived,
        MakeReel: _reel_made,
        CaptionReel: _reel_captioned,
        TrainModel: _model_trained,
        CompareWithWords: balance.compared,
    }
    return {kind.__name__: partial(step, server) for kind, step in by_kind.items()}


def _recording_arrived(server: Server, recording: JobRecord) -> None:
    """An earlier recording goes only now that its replacement has been read."""
    older = f"DELETE FROM jobs WHERE {job_graph.RECORDINGS_OF_VIEWING} AND seq < ?"
    server.catalog.run(older, recording.viewing_id, recording.seq)
    job_graph.scores(server, server.catalog.get(ViewingRecord, recording.viewing_id))
    balance.reconsider(server, str(recording.viewer_id))


def _transcript_arrived(server: Server, transcript: JobRecord) -> None:
    video_id = str(transcript.video_id)
    server.catalog.run("UPDATE videos SET transcript_id = ? WHERE id = ?", transcript.id, video_id)
    search.index(
        server.catalog, "transcript", video_id, None, search.in_passages(server.jobs.result(transcript))
    )
    raters = "SELECT DISTINCT viewer_id FROM viewings JOIN ratings ON viewing_id = id WHERE video_id = ?"
    for (viewer_id,) in server.catalog.run(raters, video_id):
        balance.reconsider(server, viewer_id)


def _reel_made(server: Server, reel: JobRecord) -> None:
    described = server.jobs.result(reel)
    pairs = zip(described.selection.moments, described.words, strict=True)
    _index_moments(server, reel, [Cue(moment.start_s, moment.end_s, words) for moment, words in pairs])


def _reel_captioned(server: Server, captions: JobRecord) -> None:
    moments = server.jobs.result(captions).moments
    cues = [Cue(one["start_s"], one["end_s"], f"{one['caption']} {one['words']}".strip()) for one in moments]
    _index_moments(server, captions, cues)


def _index_moments(server: Server, job: JobRecord, cues: list[Cue]) -> None:
    if job.viewing_id:
        search.index(server.catalog, "moment", str(job.video_id), job.viewing_id, cues)


def _model_trained(server: Server, model: JobRecord) -> None:
    # The model is kept for good, and the labels that it was given, which may be others', are not.
    server.catalog.update(model, expires_at=None, message=codec.encode(TrainModel(viewings=())))
    if server.jobs.result(model)["promoted"]:
        server.catalog.run("UPDATE viewers SET model_id = ? WHERE id = ?", model.id, model.viewer_id)
        balance.reconsider(server, str(model.viewer_id))
