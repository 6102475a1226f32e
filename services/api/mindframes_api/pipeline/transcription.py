"""Transcribing the videos that came without subtitles, before anyone asks."""

from mindframes_api.catalog.records import JobRecord, VideoRecord
from mindframes_api.pipeline.job_records import Scope
from mindframes_api.server import Server
from mindframes_shared.contracts.content import Transcribe


def transcribe_next(server: Server) -> None:
    """One video at a time, the newest first, so that a library of older ones does not hold up a new one.

    Each is tried once: a job that failed or was cancelled stays in the catalog.
    """
    if not server.settings.auto_transcribe:
        return
    catalog = server.catalog
    has_worker = any(service == "content" for service, _ in server.jobs.workers)
    if not has_worker or catalog.first(JobRecord, "status = 'queued' AND kind = 'Transcribe'"):
        return
    untried = """
        transcript_id IS NULL AND youtube_id IS NULL
        AND NOT EXISTS (SELECT 1 FROM jobs WHERE video_id = videos.id AND kind = 'Transcribe')
        ORDER BY seq DESC
    """
    if video := catalog.first(VideoRecord, untried):
        job = Transcribe(source_id=video.id, duration_s=video.duration_s, in_background=True)
        server.jobs.derive(job, Scope(video.id), keep_s=None)


def latest_transcription(server: Server, video_id: str) -> JobRecord | None:
    return server.catalog.first(JobRecord, "video_id = ? AND kind = 'Transcribe' ORDER BY seq DESC", video_id)
