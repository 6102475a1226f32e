"""What a video holds: its transcript and tracks, and captions for a reel's moments."""

import asyncio
import time
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query, Request, Response

from mindframes_api.catalog.records import JobRecord, VideoRecord
from mindframes_api.catalog.search import has_transcript, search
from mindframes_api.http import responses
from mindframes_api.http.auth import Anyone, Caller, MediaViewer
from mindframes_api.http.idempotency import new_id
from mindframes_api.http.responses import Wait
from mindframes_api.http.schemas.common import Work
from mindframes_api.http.schemas.library import Analysis, Hit, Hits, NewAnalysis, Transcript
from mindframes_api.http.schemas.reels import NewCaptions, Report
from mindframes_api.http.uploads import UPLOAD_BODY, receive_upload
from mindframes_api.pipeline import job_graph
from mindframes_api.pipeline.job_records import Scope, derived_id, message_of
from mindframes_api.pipeline.transcription import latest_transcription
from mindframes_api.server import Server
from mindframes_shared.contracts.content import (
    AnalyzeVideo,
    CaptionReel,
    ExplainMoment,
    ImportSubtitles,
    Transcribe,
)
from mindframes_shared.contracts.exports import OUTPUT
from mindframes_shared.contracts.reels import MakeReel
from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.limits import MAX_MOMENTS
from mindframes_shared.media.subtitles import MAX_SUBTITLE_BYTES, FoundTranscript, read_subtitles

MOST_LOST = 0.05  # of its cues, for a file to replace a transcript

router = APIRouter(tags=["content"])
Position = Annotated[int, Path(ge=0, lt=MAX_MOMENTS, description="Among the reel's moments, from 0")]


@router.get("/search")
async def search_everything(
    caller: Anyone,
    q: Annotated[
        str, Query(max_length=2000, examples=["three hearts"], description='Any text; "quote" a phrase')
    ],
    limit: Annotated[int, Query(ge=1, le=200)] = 20,
) -> Hits:
    """Titles, transcripts, moments and notes that hold every word."""
    return Hits(items=[Hit(**row) for row in search(caller.server.catalog, q, caller.viewer_id, limit)])


@router.get("/videos/{video_id}/transcript")
async def read_transcript(caller: Anyone, video_id: str) -> Transcript:
    catalog, jobs = caller.server.catalog, caller.server.jobs
    current = catalog.find(JobRecord, caller.video(video_id).transcript_id)
    asked = latest_transcription(caller.server, video_id)
    return Transcript(
        cues=await asyncio.to_thread(jobs.result, current) if current else (),
        caveats=message_of(current).caveats if current and current.kind == ImportSubtitles.__name__ else (),
        work=jobs.work(asked) if asked else None,
    )


@router.put("/videos/{video_id}/transcript", openapi_extra=UPLOAD_BODY)
async def upload_subtitles(caller: Anyone, video_id: str, request: Request) -> Transcript:
    """An `.srt` or `.vtt` file. One that is empty or broken leaves the transcript as it was."""
    caller.own_video(video_id)
    async with receive_upload(request, caller.server.storage, MAX_SUBTITLE_BYTES) as upload:
        found = await asyncio.to_thread(read_subtitles, upload.path, upload.filename)
    video = caller.own_video(video_id)
    if has_transcript(caller.server.catalog, video.id):
        _check_fit(found, video, upload.filename)
    file_transcript(caller.server, video, found)
    return await read_transcript(caller, video_id)


@router.post("/videos/{video_id}/transcript", status_code=202)
async def transcribe_video(caller: Anyone, video_id: str) -> Work:
    """Have Whisper listen to a video that has no transcript now, if the server has not begun by itself."""
    server, video = caller.server, caller.video(video_id)
    if video.transcript_id:
        return server.jobs.work(server.catalog.get(JobRecord, video.transcript_id))
    if (begun := latest_transcription(server, video.id)) and begun.status == "queued":
        return server.jobs.work(begun)
    job = Transcribe(source_id=_content_source(server, video), duration_s=video.duration_s)
    return server.jobs.work(server.jobs.derive(job, Scope(video.id), keep_s=None))


@router.post("/videos/{video_id}/analysis", status_code=202)
async def analyze_video(caller: Anyone, video_id: str, new: NewAnalysis | None = None) -> Work:
    """Measure valence, arousal and memorability each second."""
    server, video = caller.server, caller.video(video_id)
    job = AnalyzeVideo(source_id=video.id, duration_s=video.duration_s, affect=(new or NewAnalysis()).affect)
    with server.catalog.transaction():
        tracks = job_graph.analyze(server, video, job)
        server.catalog.run(
            "DELETE FROM jobs WHERE video_id = ? AND kind = ? AND id != ?", video.id, tracks.kind, tracks.id
        )
    return server.jobs.work(tracks)


@router.get("/videos/{video_id}/analysis")
async def read_analysis(caller: Anyone, video_id: str, wait_s: Wait = 0) -> Analysis:
    server = caller.server
    job = job_graph.tracks_of(server, caller.video(video_id).id)
    if job is None:
        raise HTTPException(404, "This video has not been analysed; POST to this address to start.")
    job = await responses.awaited(server, job, wait_s)
    tracks = vars(server.jobs.result(job)) if job.status == "done" else {}
    return Analysis(**dict(server.jobs.work(job)), **tracks)


@router.post("/reels/{reel_id}/captions", status_code=202)
async def caption_reel(caller: Anyone, reel_id: str, new: NewCaptions | None = None) -> Work:
    """A caption and a memorability for each moment, and its words if the video has no transcript."""
    server, reel = caller.server, caller.job(reel_id, MakeReel, "reel")
    source_id = _content_source(server, server.catalog.get(VideoRecord, reel.video_id))
    job = CaptionReel(
        reel_id=reel.id, source_id=source_id, emotion_weight=(new or NewCaptions()).emotion_weight
    )
    with server.catalog.transaction():
        others = "DELETE FROM jobs WHERE parent_id = ? AND kind = 'CaptionReel' AND id != ?"
        server.catalog.run(others, reel.id, derived_id(job, Scope.under(reel)))
        return server.jobs.work(server.jobs.derive(job, Scope.under(reel), keep_s=None))


@router.get("/reels/{reel_id}/captions")
async def read_captions(caller: Anyone, reel_id: str, wait_s: Wait = 0) -> Report:
    return await responses.report(caller.server, _captions(caller, reel_id), wait_s)


@router.get("/reels/{reel_id}/moments/{position}/explanation")
async def explain_moment(caller: Anyone, reel_id: str, position: Position, wait_s: Wait = 0) -> Report:
    """The regions and words behind a captioned moment's memorability (LIME)."""
    return await responses.report(caller.server, _explanation(caller, reel_id, position), wait_s)


@router.get("/reels/{reel_id}/moments/{position}/explanation/picture", **responses.FILE)
async def read_explanation_picture(caller: MediaViewer, reel_id: str, position: Position) -> Response:
    job = _explanation(caller, reel_id, position)
    if job.status != "done":
        raise HTTPException(409, "The explanation is not ready; ask for it, and wait until it is done.")
    return responses.media(caller.server.storage.job(job.id) / OUTPUT, "image/jpeg")


def file_transcript(server: Server, video: VideoRecord, found: FoundTranscript) -> None:
    """Subtitles replace whatever transcript the video has, or is about to get."""
    with server.catalog.transaction():
        server.catalog.run(
            "DELETE FROM jobs WHERE video_id = ? AND kind = 'Transcribe' AND status != 'done'", video.id
        )
        job = ImportSubtitles(caveats=found.checked_against(video.duration_s).caveats)
        server.jobs.record_done(job, Scope(video.id), new_id(), found.cues)
        # The one before stays a while, for reels that are being made from it.
        server.catalog.run(
            "UPDATE jobs SET expires_at = ? WHERE id = ?", time.time() + 3600, video.transcript_id
        )


def _check_fit(found: FoundTranscript, video: VideoRecord, name: str) -> None:
    """Some words are better than none, but not than the transcript that they would replace."""
    if found.n_lost > MOST_LOST * (found.n_lost + len(found.cues)):
        raise InputError(f"{found.caveats[0]} That is too many to replace the transcript; mend them first.")
    if found.cues[0].start_s >= video.duration_s:
        raise InputError(f"{name} starts after the video has ended; give subtitles that are timed to it.")


def _captions(caller: Caller, reel_id: str) -> JobRecord:
    captions = job_graph.captions_of(caller.server, caller.job(reel_id, MakeReel, "reel").id)
    if captions is None:
        raise HTTPException(404, "This reel has no captions; POST to its /captions to have them written.")
    return captions


def _explanation(caller: Caller, reel_id: str, position: int) -> JobRecord:
    captions = _captions(caller, reel_id)
    job = ExplainMoment(captions_id=captions.id, source_id=message_of(captions).source_id, position=position)
    return caller.server.jobs.derive(job, Scope.under(captions))


def _content_source(server: Server, video: VideoRecord) -> str:
    if video.source_id is None:
        raise HTTPException(409, "This video is a link, so the server can neither see nor hear it.")
    job_graph.require_content_worker(server)
    return video.source_id
