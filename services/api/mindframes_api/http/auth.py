"""Who is calling, and what they may reach. What a caller may not reach looks as if it did not exist."""

import hashlib
import hmac
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from mindframes_api.catalog.records import JobRecord, VideoRecord, ViewerRecord, ViewingRecord
from mindframes_api.server import Server, TheServer

Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


@dataclass(frozen=True)
class Caller:
    server: Server
    viewer_id: str | None  # None: the owner, who reaches everything
    token_hash: str | None = None  # a viewer's

    def is_still_allowed(self) -> bool:
        """For what stays open: a viewer's token ends when it is replaced, or the viewer is erased."""
        query = "SELECT 1 FROM viewers WHERE token_hash = ?"
        return self.token_hash is None or bool(self.server.catalog.run(query, self.token_hash))

    def viewer(self, viewer_id: str) -> ViewerRecord:
        viewer = self.server.catalog.find(ViewerRecord, viewer_id)
        if viewer is None or self.viewer_id not in (None, viewer.id):
            raise not_found("viewer")
        return viewer

    def video(self, video_id: str) -> VideoRecord:
        video = self.server.catalog.find(VideoRecord, video_id)
        if video is None or not self._was_given(video.id):
            raise not_found("video")
        return video

    def own_video(self, video_id: str) -> VideoRecord:
        """A video that the caller may change."""
        video = self.video(video_id)
        if self.viewer_id not in (None, video.uploader_id):
            raise HTTPException(403, "Only the owner, or the viewer who added this video, may change it.")
        return video

    def viewing(self, viewing_id: str) -> ViewingRecord:
        viewing = self.server.catalog.find(ViewingRecord, viewing_id)
        if viewing is None or self.viewer_id not in (None, viewing.viewer_id):
            raise not_found("viewing")
        return viewing

    def job(self, job_id: str, kind: type | None = None, called: str = "job") -> JobRecord:
        job = self.server.catalog.find(JobRecord, job_id)
        if job is None or (kind and job.kind != kind.__name__):
            raise not_found(called)
        about_video_alone = job.viewer_id is None and not job.pooled and self._was_given(job.video_id)
        if self.viewer_id not in (None, job.viewer_id) and not about_video_alone:
            raise not_found(called)
        return job

    def require_owner(self) -> None:
        if self.viewer_id is not None:
            raise HTTPException(403, "This needs the owner's token, which `mindframes token` prints.")

    def _was_given(self, video_id: str | None) -> bool:
        query = "SELECT 1 FROM grants WHERE video_id = ? AND viewer_id = ?"
        return self.viewer_id is None or bool(self.server.catalog.run(query, video_id, self.viewer_id))


def not_found(thing: str) -> HTTPException:
    return HTTPException(404, f"There is no such {thing}; it may have been deleted.")


def hash_token(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def caller_with(server: Server, token: str) -> Caller:
    if hmac.compare_digest(hash_token(token), hash_token(server.token)):
        return Caller(server, None)
    if viewer := server.catalog.first(ViewerRecord, "token_hash = ?", hash_token(token)):
        return Caller(server, viewer.id, viewer.token_hash)
    reason = "The token is missing or wrong; send the one from `mindframes token` as `Authorization: Bearer`."
    raise HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})


def media_cookie_name(server: Server) -> str:
    """Cookies ignore ports, so two servers on one host need two names."""
    return f"mindframes-media-{hash_token(str(server.storage.root))[:8]}"


def media_pass(server: Server, viewer_id: str | None) -> str:
    """Stands in for a token in `<video>` and `<img>`, which send no headers. It dies with that token."""
    viewer = server.catalog.find(ViewerRecord, viewer_id)
    signed = f"media {viewer_id} {viewer and viewer.token_hash}".encode()
    return f"{viewer_id or ''}.{hmac.new(server.token.encode(), signed, 'sha256').hexdigest()}"


async def _anyone(server: TheServer, credentials: Credentials) -> Caller:
    return caller_with(server, credentials.credentials if credentials else "")


async def _owner(caller: Annotated[Caller, Depends(_anyone)]) -> Caller:
    caller.require_owner()
    return caller


async def _media_viewer(server: TheServer, credentials: Credentials, request: Request) -> Caller:
    given = request.cookies.get(media_cookie_name(server), "")
    viewer_id = given.partition(".")[0] or None
    if not credentials and hmac.compare_digest(given.encode(), media_pass(server, viewer_id).encode()):
        return Caller(server, viewer_id)
    return await _anyone(server, credentials)


Anyone = Annotated[Caller, Depends(_anyone)]  # with a valid token
Owner = Annotated[Caller, Depends(_owner)]
MediaViewer = Annotated[Caller, Depends(_media_viewer)]  # with a token or the media cookie


def grant(server: Server, viewer_id: str, video_id: str) -> None:
    server.catalog.run("INSERT OR IGNORE INTO grants VALUES (?, ?)", viewer_id, video_id)
