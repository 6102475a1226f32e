from fastapi import APIRouter, HTTPException, Response

from mindframes_api.catalog.records import ViewerRecord
from mindframes_api.http import responses
from mindframes_api.http.auth import (
    Anyone,
    MediaViewer,
    Owner,
    grant,
    hash_token,
    media_cookie_name,
    media_pass,
)
from mindframes_api.http.idempotency import NewThing
from mindframes_api.http.paging import Paging
from mindframes_api.http.schemas.common import Page
from mindframes_api.http.schemas.library import Me, NewViewer, Token, Viewer, ViewerChanges
from mindframes_api.pipeline.job_records import Scope
from mindframes_api.privacy.erasure import empty_trash
from mindframes_api.privacy.export import takeout_job
from mindframes_api.server import Server
from mindframes_api.sign_in import address, new_token

KEEP_EXPORT_S = 600

router = APIRouter(tags=["viewers"])


@router.get("/me")
async def who_am_i(caller: Anyone, response: Response) -> Me:
    """Also sets a cookie that opens media and downloads, and nothing else, for `<video>` and `<img>`."""
    name, value = media_cookie_name(caller.server), media_pass(caller.server, caller.viewer_id)
    secure = address(caller.server.settings).startswith("https:")
    response.set_cookie(name, value, path="/v1", secure=secure, httponly=True, samesite="strict")
    return Me(viewer=_view(caller.viewer(caller.viewer_id)) if caller.viewer_id else None)


@router.delete("/me/cookie", status_code=204)
async def sign_out(caller: Anyone, response: Response) -> None:
    response.delete_cookie(media_cookie_name(caller.server), path="/v1")


@router.post("/viewers", status_code=201)
async def create_viewer(caller: Owner, new: NewViewer, idempotency: NewThing) -> Viewer:
    if earlier := idempotency.earlier(ViewerRecord, new):
        return _view(earlier)
    _check_name_is_free(caller.server, new.name, idempotency.id)
    return _view(caller.server.catalog.add(ViewerRecord(id=idempotency.id, **dict(new))))


@router.get("/viewers")
async def list_viewers(caller: Anyone, pager: Paging) -> Page[Viewer]:
    return pager.page(ViewerRecord, _view, {"id = ?": caller.viewer_id})


@router.get("/viewers/{viewer_id}")
async def read_viewer(caller: Anyone, viewer_id: str) -> Viewer:
    return _view(caller.viewer(viewer_id))


@router.patch("/viewers/{viewer_id}")
async def change_viewer(caller: Anyone, viewer_id: str, changes: ViewerChanges) -> Viewer:
    viewer = caller.viewer(viewer_id)
    if changes.name:
        caller.require_owner()  # or a refusal would tell a viewer who else is here
        _check_name_is_free(caller.server, changes.name, viewer.id)
    caller.server.catalog.update(viewer, **changes.model_dump(exclude_none=True))
    return _view(caller.viewer(viewer_id))


@router.post("/viewers/{viewer_id}/token", status_code=201)
async def make_viewer_token(caller: Owner, viewer_id: str) -> Token:
    """It reaches only this viewer's data and videos, is shown once, and replaces any earlier one."""
    token = new_token()
    caller.server.catalog.update(caller.viewer(viewer_id), token_hash=hash_token(token))
    return Token(token=token, link=f"{address(caller.server.settings)}/#token={token}")


@router.put("/viewers/{viewer_id}/videos/{video_id}", status_code=204)
async def give_video(caller: Owner, viewer_id: str, video_id: str) -> None:
    """Let the viewer's token reach a video. Making a viewing for them does this too."""
    grant(caller.server, caller.viewer(viewer_id).id, caller.video(video_id).id)


@router.get("/viewers/{viewer_id}/export", **responses.FILE)
async def export_viewer(caller: MediaViewer, viewer_id: str) -> Response:
    """Everything that is held about a viewer, as one ZIP file."""
    job = takeout_job(caller.server, caller.viewer(viewer_id))
    return await responses.download(
        caller.server, caller.server.jobs.derive(job, Scope(None, viewer_id), KEEP_EXPORT_S)
    )


@router.delete("/viewers/{viewer_id}", status_code=204)
async def erase_viewer(caller: Anyone, viewer_id: str) -> None:
    """From the catalog, the data folder, Redis and the caches, with the videos that only they have."""
    catalog, viewer = caller.server.catalog, caller.viewer(viewer_id)
    shared = "SELECT video_id FROM grants WHERE viewer_id != ?1"
    with catalog.transaction():
        catalog.run(f"DELETE FROM videos WHERE uploader_id = ?1 AND id NOT IN ({shared})", viewer.id)
        catalog.delete(viewer)
    await empty_trash(caller.server)


def _check_name_is_free(server: Server, name: str, viewer_id: str) -> None:
    if server.catalog.first(ViewerRecord, "name = ? AND id != ?", name, viewer_id):
        raise HTTPException(409, "Another viewer has that name; choose a different one.")


def _view(viewer: ViewerRecord) -> Viewer:
    return Viewer.model_validate(viewer, from_attributes=True)
