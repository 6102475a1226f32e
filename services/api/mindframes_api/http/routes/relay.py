"""The WebSocket over which a browser, or `mindframes headset`, relays a headband's raw packets.

client: {"token": ..., "stream": ID}           server: {"received": N}
client: offset (u64, little-endian) + bytes    server: {"received": N}, once they are on disk
"""

import asyncio
import sqlite3
from contextlib import suppress

from fastapi import APIRouter, HTTPException, WebSocket, WebSocketDisconnect
from pydantic import BaseModel, Field, ValidationError

from mindframes_api.catalog.records import JobRecord
from mindframes_api.http.auth import caller_with
from mindframes_api.http.routes.playback import plausible_times
from mindframes_api.live.spool import Spool
from mindframes_api.pipeline import job_graph
from mindframes_api.pipeline.job_records import message_of
from mindframes_api.server import Server, TheServer

HELLO_S = 10
OFFSET_BYTES = 8
# Close codes are this plus the HTTP status that fits. Any other close is worth a reconnection.
REFUSED = 4000
TRY_AGAIN_LATER = 1013

router = APIRouter()


class Hello(BaseModel):
    token: str
    stream: str = Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")
    take_over: bool = True  # from another relay that is still sending


@router.websocket("/viewings/{viewing_id}/relay")
async def relay(socket: WebSocket, server: TheServer, viewing_id: str) -> None:
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            await _relay(socket, server, viewing_id)
        except HTTPException as refusal:
            # A relay's own dead connections count against the limit for a while.
            code = TRY_AGAIN_LATER if refusal.status_code == 429 else REFUSED + refusal.status_code
            await socket.close(code, refusal.detail[:120])
        except FileNotFoundError:
            await socket.close(REFUSED + 410, "The recording has been deleted.")
        except (OSError, sqlite3.Error):
            await socket.close(
                TRY_AGAIN_LATER, "The server cannot store packets just now; its disk may be full."
            )


async def _relay(socket: WebSocket, server: Server, viewing_id: str) -> None:
    try:
        hello = Hello.model_validate_json(await asyncio.wait_for(socket.receive_text(), HELLO_S))
    except (ValidationError, KeyError, TimeoutError):
        raise HTTPException(400, 'Begin with the text {"token": ..., "stream": ...}.') from None
    caller = caller_with(server, hello.token)
    recording = _relayed_recording(server, caller.viewing(viewing_id).id)
    with server.open_stream(caller.viewer_id):
        folder = server.storage.job(recording.id)
        spool = Spool(folder, hello.stream, plausible_times(recording), take_over=hello.take_over)
        await asyncio.to_thread(spool.resume)
        offset, data = 0, b""
        while True:
            await spool.append(offset, data)
            await socket.send_json({"received": spool.received})
            offset, data = await _receive(socket)
            if not caller.is_still_allowed():
                raise HTTPException(401, "The token has been replaced; sign in again.")


def _relayed_recording(server: Server, viewing_id: str) -> JobRecord:
    """Whatever its status: packets are kept while ingest is away, until a stop has been filed."""
    recording = job_graph.recording_of(server, viewing_id)
    if recording is None or not job_graph.is_live(recording) or message_of(recording).source != "relay":
        raise HTTPException(409, "Start a live recording with the source `relay` first.")
    return recording


async def _receive(socket: WebSocket) -> tuple[int, bytes]:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    if len(data := message.get("bytes") or b"") < OFFSET_BYTES:
        raise HTTPException(400, "Send binary messages: an offset of 8 bytes, then packets.")
    return int.from_bytes(data[:OFFSET_BYTES], "little"), data[OFFSET_BYTES:]
