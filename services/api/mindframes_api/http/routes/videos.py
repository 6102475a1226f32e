import asyncio
import io
from functools import partial
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from mindframes_api.catalog import search
from mindframes_api.catalog.records import JobRecord, VideoRecord
from mindframes_api.http import responses
from mindframes_api.http.auth import Anyone, Caller, MediaViewer, grant
from mindframes_api.http.idempotency import Idempotency, NewThing
from mindframes_api.http.paging import Paging
from mindframes_api.http.routes.content import file_transcript
from mindframes_api.http.schemas.common import Page, VideoTime, Work
from mindframes_api.http.schemas.library import NewLink, Video, VideoChanges
from mindframes_api.http.uploads import UPLOAD_BODY, Upload, receive_upload
from mindframes_api.http.youtube import youtube_id
from mindframes_api.pipeline import job_graph
from mindframes_api.pipeline.job_records import Scope
from mindframes_api.pipeline.transcription import transcribe_next
from mindframes_api.privacy.erasure import adopting, empty_trash
from mindframes_shared.contracts.exports import OUTPUT
from mindframes_shared.contracts.reels import MakePlayable
from mindframes_shared.domain.limits import MAX_VIDEO_BYTES
from mindframes_shared.domain.timeline import Cue
from mindframes_shared.media import demo_video
from mindframes_shared.media.playable import is_playable, media_type
from mindframes_shared.media.probe import probe, thumbnail
from mindframes_shared.media.subtitles import FoundTranscript, find_transcript

router = APIRouter(tags=["videos"])


@router.post("/videos", status_code=201, openapi_extra=UPLOAD_BODY)
async def upload_video(caller: Anyone, request: Request, idempotency: NewThing) -> Video:
    """A video or a podcast. A subtitle track in it becomes its transcript."""
    async with receive_upload(request, caller.server.storage, MAX_VIDEO_BYTES) as upload:
        return await _add_file(caller, idempotency, upload)


@router.post("/videos/demo", status_code=201)
async def add_demo_video(caller: Anyone, idempotency: NewThing) -> Video:
    """A three-minute talk to try the simulator on. Its default interest follows these slides."""
    if earlier := caller.server.catalog.find(VideoRecord, idempotency.id):  # made with this Idempotency-Key
        return _view(caller, earlier)
    upload = Upload(caller.server.storage.scratch().with_suffix(".mp4"), f"{demo_video.TITLE}.mp4")
    try:
        await asyncio.to_thread(demo_video.write_demo_video, upload.path)
        return await _add_file(caller, idempotency, upload, FoundTranscript(demo_video.TRANSCRIPT))
    finally:
        upload.path.unlink(missing_ok=True)


@router.post("/videos/links", status_code=201)
async def link_video(caller: Anyone, link: NewLink, idempotency: NewThing) -> Video:
    """A YouTube video. Nothing is downloaded, and its reels are lists of moments."""
    if earlier := idempotency.earlier(VideoRecord, link):
        return _view(caller, earlier)
    video = VideoRecord(
        id=idempotency.id,
        title=link.title,
        duration_s=link.duration_s,
        youtube_id=youtube_id(link.url),
        uploader_id=caller.viewer_id,
    )
    _add(caller, video)
    return _view(caller, video)


@router.get("/videos")
async def list_videos(caller: Anyone, pager: Paging) -> Page[Video]:
    return pager.page(
        VideoRecord,
        partial(_view, caller),
        {"id IN (SELECT video_id FROM grants WHERE viewer_id = ?)": caller.viewer_id},
    )


@router.get("/videos/{video_id}")
async def read_video(caller: Anyone, video_id: str) -> Video:
    return _view(caller, caller.video(video_id))


@router.patch("/videos/{video_id}")
async def change_video(caller: Anyone, video_id: str, changes: VideoChanges) -> Video:
    catalog = caller.server.catalog
    with catalog.transaction():
        catalog.update(caller.own_video(video_id), title=changes.title)
        search.index(catalog, "title", video_id, None, [Cue(0, 0, changes.title)])
    return _view(caller, caller.video(video_id))


@router.delete("/videos/{video_id}", status_code=204)
async def delete_video(caller: Anyone, video_id: str) -> None:
    """With its viewings and their recordings and reels."""
    video, catalog = caller.own_video(video_id), caller.server.catalog
    if catalog.run(
        "SELECT 1 FROM viewings WHERE video_id = ? AND viewer_id != ?", video.id, caller.viewer_id
    ):
        raise HTTPException(403, "Others have watched this video, so only the owner may delete it.")
    catalog.delete(video)
    await empty_trash(caller.server)


@router.head("/videos/{video_id}/file", include_in_schema=False)
@router.get("/videos/{video_id}/file", **responses.FILE)
async def read_video_file(caller: MediaViewer, video_id: str) -> Response:
    """As uploaded, with Range."""
    video = caller.video(video_id)
    return responses.media(_source(caller, video), video.media_type, video.filename)


@router.get("/videos/{video_id}/thumbnail", **responses.FILE)
async def read_thumbnail(
    caller: MediaViewer,
    video_id: str,
    time_s: Annotated[VideoTime | None, Query(description="By default, a tenth of the way in")] = None,
    width: Annotated[int, Query(ge=16, le=1920)] = 480,
) -> Response:
    video = caller.video(video_id)
    if not video.has_video:
        raise HTTPException(404, "This has sound only, so there is no picture to show.")
    shown_s = min(video.duration_s / 10 if time_s is None else time_s, video.duration_s)
    jpeg = await asyncio.to_thread(_jpeg, _source(caller, video), shown_s, width)
    return Response(jpeg, headers=responses.CACHED, media_type="image/jpeg")


@router.post("/videos/{video_id}/playable", status_code=202)
async def make_playable_copy(caller: Anyone, video_id: str) -> Work:
    """Make an MP4 that browsers play, on the same time axis. Follow it at /v1/jobs/{id}."""
    video, jobs = caller.video(video_id), caller.server.jobs
    _source(caller, video)
    return jobs.work(jobs.derive(MakePlayable(source_id=video.id), Scope(video.id), keep_s=None))


@router.get("/videos/{video_id}/playable", **responses.FILE)
async def read_playable_copy(caller: MediaViewer, video_id: str) -> Response:
    done = "video_id = ? AND kind = 'MakePlayable' AND status = 'done'"
    copy = caller.server.catalog.first(JobRecord, done, caller.video(video_id).id)
    if copy is None:
        raise HTTPException(404, "There is no playable copy yet; POST to this address to make one.")
    return responses.media(caller.server.storage.job(copy.id) / f"{OUTPUT}.mp4", "video/mp4")


async def _add_file(
    caller: Caller, idempotency: Idempotency, upload: Upload, transcript: FoundTranscript | None = None
) -> Video:
    server, size_bytes = caller.server, upload.path.stat().st_size
    found = await asyncio.to_thread(probe, upload.path, upload.filename)
    transcript = transcript or await asyncio.to_thread(find_transcript, upload.path)
    if earlier := idempotency.earlier(VideoRecord, (upload.filename, size_bytes)):
        return _view(caller, earlier)
    video = VideoRecord(
        id=idempotency.id,
        title=found.title.strip()[:200] or Path(upload.filename).stem,
        duration_s=found.duration_s,
        filename=upload.filename,
        size_bytes=size_bytes,
        media_type=media_type(found),
        has_video=found.has_video,
        playable=is_playable(found),
        uploader_id=caller.viewer_id,
    )
    with adopting(server, upload.path, server.storage.source(video.id)):
        _add(caller, video)
        if transcript.cues:
            file_transcript(server, video, transcript)
    transcribe_next(server)
    return _view(caller, caller.video(video.id))


def _add(caller: Caller, video: VideoRecord) -> None:
    catalog = caller.server.catalog
    with catalog.transaction():
        catalog.add(video)
        search.index(catalog, "title", video.id, None, [Cue(0, 0, video.title)])
        if caller.viewer_id:
            grant(caller.server, caller.viewer_id, video.id)


def _source(caller: Caller, video: VideoRecord) -> Path:
    if video.source_id is None:
        raise HTTPException(404, "This video is a link, so the server has no file of it.")
    return caller.server.storage.source(video.source_id)


def _jpeg(source: Path, time_s: float, width: int) -> bytes:
    thumbnail(source, time_s, width).save(jpeg := io.BytesIO(), "JPEG", quality=82)
    return jpeg.getvalue()


def _view(caller: Caller, video: VideoRecord) -> Video:
    return Video(
        **vars(video),
        has_transcript=search.has_transcript(caller.server.catalog, video.id),
        has_analysis=job_graph.tracks_of(caller.server, video.id) is not None,
    )
