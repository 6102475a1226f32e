"""Turning jobs into answers: waiting for them, sending their files, and streaming their news."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
from fastapi import Depends, HTTPException, Query
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent
from starlette.types import Message, Receive, Scope, Send

from mindframes_api.catalog.records import JobRecord
from mindframes_api.http.auth import Anyone, Caller, not_found
from mindframes_api.http.schemas.reels import Report
from mindframes_api.server import Server
from mindframes_shared.contracts.exports import OUTPUT
from mindframes_shared.contracts.messages import Notice

DOWNLOAD_WAIT_S = 120
# The headers of what never changes under its address.
CACHED = {"Cache-Control": "private, max-age=3600"}
FILE: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"*/*": {}}}}}

Wait = Annotated[
    float, Query(ge=0, le=60, description="How long to wait for the work to end before answering")
]


class MediaResponse(FileResponse):
    chunk_size = 2**20  # each chunk is a trip to a thread

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unless_refused(message: Message) -> None:
            """Starlette refuses a bad Range in plain text."""
            if message.get("status", 200) >= 400:
                extent = {"Content-Range": f"bytes */{self.headers['content-length']}"}
                raise HTTPException(
                    message["status"], "The Range is not part of this file; ask for another.", extent
                )
            await send(message)

        if not Path(self.path).exists():
            raise not_found("file")
        await super().__call__(scope, receive, send_unless_refused)


async def awaited(server: Server, job: JobRecord, wait_s: float) -> JobRecord:
    ended = await server.jobs.wait(job, wait_s)
    if ended is None:
        raise not_found("job")
    return ended


def raise_if_failed(job: JobRecord) -> None:
    if job.status == "failed":
        raise HTTPException(503 if job.retry_after else 422, job.error)


async def report(server: Server, job: JobRecord, wait_s: float) -> Report:
    job = await awaited(server, job, wait_s)
    result = msgspec.to_builtins(server.jobs.result(job)) if job.status == "done" else None
    return Report(**dict(server.jobs.work(job)), result=result)


async def download(server: Server, job: JobRecord) -> Response:
    """The file that an export makes. If that takes long, 202: asking again carries on waiting."""
    job = await awaited(server, job, DOWNLOAD_WAIT_S)
    raise_if_failed(job)
    if job.status != "done":
        return JSONResponse(server.jobs.work(job).model_dump(), 202, {"Retry-After": "1"})
    exported = server.jobs.result(job)
    return MediaResponse(
        server.storage.job(job.id) / OUTPUT, media_type=exported.media_type, filename=exported.filename
    )


def media(path: Path, media_type: str, filename: str | None = None) -> Response:
    return MediaResponse(path, 200, CACHED, media_type, filename=filename, content_disposition_type="inline")


async def _stream_slot(caller: Anyone) -> AsyncIterator[None]:
    with caller.server.open_stream(caller.viewer_id):
        yield


EVENTS: dict[str, Any] = {"response_class": EventSourceResponse, "dependencies": [Depends(_stream_slot)]}


async def news_of(
    caller: Caller, topic: str, opening: Callable[[], Iterator[Notice]]
) -> AsyncIterator[Notice]:
    """How things stand, then each change, with none lost between, until the server or the token ends."""
    with caller.server.notices.listen(topic) as inbox:
        for notice in opening():
            yield notice
        while not caller.server.is_stopping() and caller.is_still_allowed():
            with suppress(TimeoutError):
                yield await asyncio.wait_for(inbox.get(), 1)


def as_event(notice: Notice) -> ServerSentEvent:
    return ServerSentEvent(event=notice.event, raw_data=msgspec.json.encode(notice.data).decode())
