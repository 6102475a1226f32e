"""The files in a live recording's folder that take relayed packets: one for each run of a relay.

A run's packets are a stream of bytes, and its file holds them at the same offsets. So after any drop or crash
the file says how much has been received, and bytes that are sent twice are written over themselves.
"""

import asyncio
import math
import os
import re
import time
from pathlib import Path

from fastapi import HTTPException

from mindframes_shared.contracts.recordings import SPOOL_PREFIX, STOP
from mindframes_shared.contracts.relay import CONTROL, FRAME_HEADER, LINK_ENDED
from mindframes_shared.domain.timeline import Span
from mindframes_shared.storage.files import sync

MAX_RUNS = 1000
MAX_SPOOL_BYTES = 2 * 10**9  # 24 h of the wordiest headband take 1 GB
# Holds the latest packet's time, or infinity after a relay's last. Written for each message, even if empty.
REACHED = "reached"
QUIET_S = 5.0  # a relay that has said nothing for this long has gone
CAUGHT_UP_S = 0.5
MAX_CATCH_UP_S = 60.0
# All that is kept of a headband's replies, which also hold its serial number and address.
_MODEL_OR_BATTERY = re.compile(rb'"sp":"([A-Za-z]{1,10})[_"]|"bp":(\d{1,3})[,.}]')


class Spool:
    """One connection's hold on its run."""

    def __init__(self, folder: Path, stream: str, allowed: Span, *, take_over: bool) -> None:
        """`allowed` is the Unix time within which packets must have arrived."""
        runs = sorted(folder.glob(f"{SPOOL_PREFIX}*"))
        own = next((run for run in runs if run.suffix == f".{stream}"), None)
        if own is None and len(runs) >= MAX_RUNS:
            raise HTTPException(413, f"A recording takes {MAX_RUNS} runs of a relay; start a new one.")
        if own is None and runs and not take_over and _is_relaying(folder):
            raise HTTPException(409, "Another relay is sending to this recording.")
        number = runs.index(own) if own else len(runs)
        self.received = 0  # bytes, in whole frames
        self._folder, self._allowed = folder, allowed
        self._path = folder / f"{SPOOL_PREFIX}{number:04}.{stream}"
        self._successor = f"{SPOOL_PREFIX}{number + 1:04}."
        self._room_bytes = MAX_SPOOL_BYTES - sum(run.stat().st_size for run in runs if run != own)
        self._torn = self._replies = b""
        self._reached_s = _reached_s(folder) if own else 0.0
        self._check_open()
        self._path.touch()

    def resume(self) -> None:
        """Find how much the run already has on disk. It reads the whole file, so call it in a thread."""
        frames, start = self._path.read_bytes(), 0
        sync(self._path)
        sync(self._folder)
        while start + FRAME_HEADER.size <= len(frames):
            time_s, _, length = FRAME_HEADER.unpack_from(frames, start)
            start += FRAME_HEADER.size + length
            if start > len(frames) or not time_s:  # a power cut can leave zeros
                break
            self.received = start

    async def append(self, offset: int, data: bytes) -> None:
        """Once this returns, the first `received` bytes are on disk, and will be part of the recording."""
        expected = self.received + len(self._torn)
        if offset > expected:
            raise HTTPException(400, f"Bytes are missing; resend from offset {self.received}.")
        if offset + len(data) > self._room_bytes:
            raise HTTPException(413, "The recording is over its limit; start a new one.")
        self._check_open()
        if frames := self._whole_frames(bytearray(self._torn + data[expected - offset :])):
            with self._path.open("r+b") as file:
                file.seek(self.received)
                file.write(frames)
            # Ingest reads on to the end after it has seen a stop, so what was written before one is safe.
            self._check_open()
        _note_reached(self._folder, self._reached_s)
        if frames:
            await asyncio.to_thread(sync, self._path)
            self.received += len(frames)

    def _check_open(self) -> None:
        names = os.listdir(self._folder)  # noqa: PTH208  # one call, and this runs for every message
        if STOP in names:
            raise HTTPException(410, "The recording has ended.")
        if any(name.startswith(self._successor) for name in names):
            raise HTTPException(409, "Another relay has taken over this recording.")

    def _whole_frames(self, frames: bytearray) -> bytearray:
        """Checked, and without identifiers. A torn frame at the end waits for the next message."""
        start, size, earliest_s, latest_s = 0, len(frames), self._allowed.start_s, self._allowed.end_s
        while (body := start + FRAME_HEADER.size) <= size:
            time_s, characteristic, length = FRAME_HEADER.unpack_from(frames, start)
            if not earliest_s <= time_s <= latest_s:
                raise HTTPException(
                    400,
                    "A packet's time is far from the recording's; give Unix seconds on the server's clock.",
                )
            if body + length > size:
                break
            start = body + length
            if characteristic == CONTROL and length:
                frames[body:start] = self._without_identifiers(frames[body:start])
            self._reached_s = math.inf if characteristic == LINK_ENDED else time_s
        self._torn = bytes(frames[start:])
        return frames[:start]

    def _without_identifiers(self, piece: bytearray) -> bytes:
        """As many bytes: an empty piece of a reply, or a whole small reply with the model or the battery."""
        self._replies = self._replies[-32:] + piece[1 : 1 + piece[0]]
        if found := _MODEL_OR_BATTERY.search(self._replies):
            self._replies = self._replies[found.end() :]
            reply = b'{"sp":"%s"}' % found[1] if found[1] else b'{"bp":%s}' % found[2]
            if len(reply) < len(piece):
                return (bytes([len(reply)]) + reply).ljust(len(piece), b"\0")
        return bytes(len(piece))


async def let_relay_catch_up(folder: Path) -> None:
    """Wait for the packets that a relay still holds, as it does after the server or the network was away."""
    began_s = time.monotonic()
    wanted_s, reached_s, moved_s = time.time() - CAUGHT_UP_S, None, began_s
    while any(folder.glob(f"{SPOOL_PREFIX}*")) and not (folder / STOP).exists():
        now_s, earlier_s, reached_s = time.monotonic(), reached_s, _reached_s(folder)
        moved_s = moved_s if reached_s == earlier_s else now_s
        if reached_s >= wanted_s or now_s > min(moved_s + QUIET_S, began_s + MAX_CATCH_UP_S):
            return
        await asyncio.sleep(0.02)


def _note_reached(folder: Path, time_s: float) -> None:
    # Not truncated first, which makes some file systems flush on closing.
    with open(os.open(folder / REACHED, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:  # noqa: PTH123
        file.write(f"{time_s:20.3f}")


def _reached_s(folder: Path) -> float:
    try:
        return float((folder / REACHED).read_text())
    except (FileNotFoundError, ValueError):
        return 0.0


def _is_relaying(folder: Path) -> bool:
    path = folder / REACHED
    return _reached_s(folder) < math.inf and path.exists() and path.stat().st_mtime > time.time() - QUIET_S
