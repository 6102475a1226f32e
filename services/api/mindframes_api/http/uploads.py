"""Receiving a multipart upload straight to disk. Starlette's own parser would first copy it to /tmp."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from fastapi import HTTPException, Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from mindframes_api.http.middleware import BODY_LIMIT
from mindframes_shared.storage.store import Storage

MAX_FILENAME_CHARACTERS = 200
MAX_PARTS = 20
# Bytes gathered for each trip to a thread.
WRITE_BYTES = 4 * 2**20
# Uploads never fill the disk to the brim, so that notes and playback logs can still be saved.
HEADROOM_BYTES = 8 * 10**6
_FILE = {
    "type": "object",
    "required": ["file"],
    "properties": {"file": {"type": "string", "format": "binary"}},
}
UPLOAD_BODY: dict[str, Any] = {
    "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FILE}}}
}


@dataclass(frozen=True)
class Upload:
    path: Path
    filename: str  # the client's, to show and never to open


@asynccontextmanager
async def receive_upload(request: Request, storage: Storage, max_bytes: int) -> AsyncIterator[Upload]:
    """Yield the field `file`, in a scratch file. It is removed afterwards unless it has been moved away."""
    request.scope[BODY_LIMIT] = max_bytes
    media_type, options = parse_options_header(request.headers.get("content-type"))
    if media_type.lower() != b"multipart/form-data" or not options.get(b"boundary"):
        raise HTTPException(415, "Send the file as multipart/form-data, in a field called `file`.")
    path, declared_bytes = storage.scratch(), int(request.headers.get("content-length", 0))
    if declared_bytes <= max_bytes:  # or else it is refused for its size, at the first read
        _check_room(storage, declared_bytes)
    try:
        with path.open("wb") as file:
            filename = await _receive(request, options[b"boundary"], file)
        _check_room(storage, 0)
        yield Upload(path, filename)
    finally:
        await asyncio.to_thread(path.unlink, missing_ok=True)


def _check_room(storage: Storage, size_bytes: int) -> None:
    if shutil.disk_usage(storage.incoming).free < size_bytes + HEADROOM_BYTES:
        raise HTTPException(
            507, "The server's disk has no room for this file; free some space and try again."
        )


async def _receive(request: Request, boundary: bytes, file: IO[bytes]) -> str:
    field, waiting = _FileField(file), bytearray()
    try:
        parser = MultipartParser(boundary, field.callbacks())
        async for chunk in request.stream():
            waiting += chunk
            if len(waiting) >= WRITE_BYTES or not chunk:  # the stream ends with an empty chunk
                await asyncio.to_thread(parser.write, bytes(waiting))
                waiting.clear()
    except FormParserError as error:
        raise HTTPException(400, f"The multipart body is malformed ({error}); send it again.") from None
    if field.filename is None:
        raise HTTPException(422, "The upload has no field called `file`; send the file in one.")
    if not field.is_whole:
        raise HTTPException(400, "The upload was cut short; send it again.")
    return field.filename


class _FileField:
    """Writes the part called `file`, and passes over the others."""

    def __init__(self, file: IO[bytes]) -> None:
        self.filename: str | None = None
        self.is_whole = False
        self._file, self._writing, self._n_parts = file, False, 0
        self._header_name, self._header_value = bytearray(), bytearray()

    def callbacks(self) -> Any:
        return {
            "on_header_field": lambda data, start, end: self._header_name.extend(data[start:end]),
            "on_header_value": lambda data, start, end: self._header_value.extend(data[start:end]),
            "on_header_end": self._end_header,
            "on_part_data": self._write,
            "on_part_end": self._end_part,
        }

    def _end_header(self) -> None:
        _, options = parse_options_header(bytes(self._header_value))
        if self._header_name.lower() == b"content-disposition" and options.get(b"name") == b"file":
            if self.filename is not None:
                raise HTTPException(422, "The upload has several files; send one at a time.")
            name = PureWindowsPath(options.get(b"filename", b"").decode(errors="replace")).name
            self.filename = "".join(filter(str.isprintable, name))[-MAX_FILENAME_CHARACTERS:] or "upload"
            self._writing = True
        self._header_name.clear()
        self._header_value.clear()

    def _write(self, data: bytes, start: int, end: int) -> None:
        if self._writing:
            self._file.write(memoryview(data)[start:end])

    def _end_part(self) -> None:
        self.is_whole |= self._writing
        self._writing = False
        self._n_parts += 1
        if self._n_parts > MAX_PARTS:
            raise HTTPException(422, "The upload has too many fields; send the field `file` alone.")
