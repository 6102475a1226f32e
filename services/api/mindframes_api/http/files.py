"""Answering with an object from the store, whole or in part."""

import asyncio
import hashlib
import re
from collections.abc import AsyncIterator
from urllib.parse import quote

from fastapi import HTTPException, Request, Response
from fastapi.responses import StreamingResponse

from mindframes_shared.storage.store import Storage

# The headers of what never changes under its address.
CACHED = {"Cache-Control": "private, max-age=3600"}
_ONE_RANGE = re.compile(r"bytes=\s*(\d{0,18})-(\d{0,18})\s*", re.IGNORECASE | re.ASCII)


def stored_file(
    storage: Storage,
    request: Request,
    key: str,
    media_type: str,
    filename: str | None = None,
    *,
    is_download: bool = False,
    may_be_empty: bool = False,
) -> Response | None:
    """None if there is no such object, or it has been emptied. This blocks."""
    size = storage.size(key)
    if size is None or not (size or may_be_empty):
        return None
    digest = hashlib.sha256(f"{key} {size}".encode()).hexdigest()[:32]
    tag = f'"{digest}"'
    headers = {"Accept-Ranges": "bytes", "ETag": tag} | ({} if is_download else CACHED)
    if filename:
        name = (
            f'filename="{filename}"' if quote(filename) == filename else f"filename*=utf-8''{quote(filename)}"
        )
        headers["Content-Disposition"] = f"{'attachment' if is_download else 'inline'}; {name}"
    is_same = request.headers.get("if-range", tag) == tag
    part = byte_range(request.headers.get("range", ""), size) if is_same else None
    if part:
        headers["Content-Range"] = f"bytes {part[0]}-{part[1] - 1}/{size}"
    start, stop = part or (0, size)
    headers["Content-Length"] = str(stop - start)
    body = _chunks(storage, key, start, start if request.method == "HEAD" else stop)
    return StreamingResponse(body, 206 if part else 200, headers, media_type)


def byte_range(header: str, size: int) -> tuple[int, int] | None:
    """Its start and stop. None for no range, or one that HTTP lets us ignore, as it does several at once."""
    match = _ONE_RANGE.fullmatch(header)
    if match is None or not any(match.groups()):
        return None
    first, last = match.groups()
    if first:
        start, stop = int(first), min(int(last) + 1, size) if last else size
    else:
        start, stop = max(size - int(last), 0), size
    if start >= stop:
        extent = {"Content-Range": f"bytes */{size}"}
        raise HTTPException(416, "The Range is not part of this file; ask for another.", extent)
    return start, stop


async def _chunks(storage: Storage, key: str, start: int, stop: int) -> AsyncIterator[bytes]:
    chunks = storage.stream(key, start, stop)
    while chunk := await asyncio.to_thread(next, chunks, b""):
        yield chunk
