from datetime import UTC, datetime
from functools import partial

from fastapi import APIRouter, HTTPException, Response

from mindframes_api.catalog.records import JobRecord, VideoRecord, ViewingRecord
from mindframes_api.http import responses
from mindframes_api.http.auth import Anyone, Caller, MediaViewer
from mindframes_api.http.idempotency import NewThing
from mindframes_api.http.paging import Paging
from mindframes_api.http.responses import Wait
from mindframes_api.http.schemas.common import Page
from mindframes_api.http.schemas.reels import NewReel, Reel
from mindframes_api.http.views import reel_view
from mindframes_api.pipeline import job_graph
from mindframes_api.pipeline.job_records import Scope, message_of
from mindframes_api.privacy.erasure import empty_trash
from mindframes_api.server import Server
from mindframes_api.sign_in import address
from mindframes_shared.contracts.exports import OUTPUT
from mindframes_shared.contracts.reels import ExportReel, MakeReel
from mindframes_shared.domain.choice import ExportFormat

KEEP_EXPORT_S = 3600
MAX_UNFINISHED_REELS = 200
MEDIA_TYPES = {
    ".mp4": "video/mp4",
    ".webm": "video/webm",
    ".mkv": "video/matroska",
    ".mov": "video/quicktime",
    ".m4a": "audio/mp4",
    ".mp3": "audio/mpeg",
    ".opus": "audio/ogg",
    ".wav": "audio/wav",
    ".flac": "audio/flac",
}

router = APIRouter(tags=["reels"])


@router.post("/viewings/{viewing_id}/reels", status_code=201)
async def create_reel(
    caller: Anyone, viewing_id: str, idempotency: NewThing, new: NewReel | None = None
) -> Reel:
    """It waits its turn if the recording or its scoring is still under way."""
    server, viewing, new = caller.server, caller.viewing(viewing_id), new or NewReel()
    if earlier := idempotency.earlier(JobRecord, new):
        return reel_view(server, earlier)
    with server.catalog.transaction():
        return submit_reel(server, job_graph.moments(server, viewing, new), new, idempotency.id)


@router.get("/reels")
async def list_reels(caller: Anyone, pager: Paging, video_id: str | None = None) -> Page[Reel]:
    conditions = {"kind = ?": MakeReel.__name__, "video_id = ?": video_id, "viewer_id = ?": caller.viewer_id}
    return pager.page(JobRecord, partial(reel_view, caller.server), conditions)


@router.get("/viewings/{viewing_id}/reels")
async def list_reels_of_viewing(caller: Anyone, viewing_id: str, pager: Paging) -> Page[Reel]:
    conditions = {"kind = ?": MakeReel.__name__, "viewing_id = ?": caller.viewing(viewing_id).id}
    return pager.page(JobRecord, partial(reel_view, caller.server), conditions)


@router.get("/reels/{reel_id}")
async def read_reel(caller: Anyone, reel_id: str, wait_s: Wait = 0) -> Reel:
    """Like any job, it has `/events` to follow it and `/cancel` to stop it."""
    return reel_view(caller.server, await responses.awaited(caller.server, _reel(caller, reel_id), wait_s))


@router.head("/reels/{reel_id}/file", include_in_schema=False)
@router.get("/reels/{reel_id}/file", **responses.FILE)
async def read_reel_file(caller: MediaViewer, reel_id: str) -> Response:
    """With Range."""
    reel = _finished_reel(caller, reel_id)
    asked, title = message_of(reel), caller.server.catalog.get(VideoRecord, reel.video_id).title
    if asked.source_id is None:
        raise HTTPException(404, "A linked video's reel is its list of moments; it has no file.")
    path = caller.server.storage.job(reel.id) / f"{OUTPUT}{asked.suffix}"
    return responses.media(path, MEDIA_TYPES[asked.suffix], f"{title} (reel){asked.suffix}")


@router.get("/reels/{reel_id}/exports/{format}", **responses.FILE)
async def export_reel(caller: MediaViewer, reel_id: str, format: ExportFormat) -> Response:
    """The reel's moments as notes, a page, subtitles, cards, or a timeline for an editing program."""
    server, reel = caller.server, _finished_reel(caller, reel_id)
    video, captions = server.catalog.get(VideoRecord, reel.video_id), job_graph.captions_of(server, reel.id)
    watched = server.catalog.find(ViewingRecord, reel.viewing_id) or reel
    job = ExportReel(
        reel_id=reel.id,
        format=format,
        source_id=video.source_id,
        title=video.title,
        filename=video.filename,
        duration_s=video.duration_s,
        link=video.link or f"{address(server.settings)}/?video={video.id}",
        date=datetime.fromtimestamp(watched.created_at, UTC).astimezone().date().isoformat(),
        missed=message_of(reel).choice.missed,
        captions_id=captions.id if captions and captions.status == "done" else None,
    )
    return await responses.download(server, server.jobs.derive(job, Scope.under(reel), KEEP_EXPORT_S))


@router.delete("/reels/{reel_id}", status_code=204)
async def delete_reel(caller: Anyone, reel_id: str) -> None:
    caller.server.catalog.delete(_reel(caller, reel_id))
    await empty_trash(caller.server)


def submit_reel(server: Server, moments: JobRecord, new: NewReel, reel_id: str) -> Reel:
    unfinished = "SELECT 1 FROM jobs WHERE status = 'queued' AND +kind = 'MakeReel' AND +viewer_id IS ?"
    if len(server.catalog.run(unfinished, moments.viewer_id)) >= MAX_UNFINISHED_REELS:
        raise HTTPException(
            429, f"This viewer has {MAX_UNFINISHED_REELS} reels under way; wait, or cancel some."
        )
    chosen = message_of(moments)
    job = MakeReel(
        source_id=chosen.source_id,
        moments_id=moments.id,
        suffix=chosen.suffix,
        choice=chosen.choice,
        reencode=new.reencode,
    )
    scope = Scope(moments.video_id, moments.viewer_id, moments.viewing_id, pooled=moments.pooled)
    return reel_view(server, server.jobs.submit(job, scope, reel_id))


def _reel(caller: Caller, reel_id: str) -> JobRecord:
    return caller.job(reel_id, MakeReel, "reel")


def _finished_reel(caller: Caller, reel_id: str) -> JobRecord:
    reel = _reel(caller, reel_id)
    if reel.status != "done":
        raise HTTPException(409, reel.error or "The reel is not finished; wait until its status is `done`.")
    return reel
