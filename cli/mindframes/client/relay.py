"""Relaying raw packets to a server, keeping each until the server says that it is stored."""

import asyncio
import json
import secrets
import time
from collections.abc import Callable
from contextlib import suppress

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException

from mindframes.client.connection import Connection
from mindframes_ingest.live.muse.packets import Packet, pack_packets
from mindframes_ingest.live.recording.clock import SteadyClock
from mindframes_shared.domain.errors import InputError

SEND_S = 0.4  # each message costs the server, and a second of EEG should show within the next
IDLE_S = 2.0
RECONNECT_S = 1.0
ANSWER_S = 20.0
MAX_MESSAGE_BYTES = 2**19
# Hours of packets, should the server be away that long. Past it, new ones are lost and show as a gap.
MAX_UNSENT_BYTES = 256 * 2**20
REFUSED, ENDED = 4000, 4410  # close codes
CLOCK_PROBES = 5


class ServerClock:
    """How far the server's clock is ahead of the one that stamps our packets."""

    def __init__(self, server: Connection) -> None:
        self._server, self._clock = server, SteadyClock()
        self.offset_s = sum(self._bounds_s()) / 2

    def check(self) -> None:
        """Move only as far as the answers demand, so that a slow network cannot spoil a good estimate."""
        low_s, high_s = self._bounds_s()
        self.offset_s = min(max(self.offset_s, low_s), high_s)

    def _bounds_s(self) -> tuple[float, float]:
        """The server read its clock between our asking and its answer. The quickest trip says the most."""
        trips = []
        for _ in range(CLOCK_PROBES):
            sent_s, theirs_s = self._clock.now_s(), self._server.request("GET", "/time")["time_unix_s"]
            trips.append((theirs_s - self._clock.now_s(), theirs_s - sent_s))
        return min(trips, key=lambda trip: trip[1] - trip[0])


class Relay:
    def __init__(
        self,
        url: str,
        token: str,
        viewing_id: str,
        tell: Callable[[str], None] = lambda _: None,
        *,
        take_over: bool = True,
    ) -> None:
        self.received_bytes = 0
        self.unsent = bytearray()  # all that is not acknowledged
        self._address = f"ws{url.removeprefix('http')}/v1/viewings/{viewing_id}/relay"
        self.hello = {
            "token": token,
            "stream": secrets.token_hex(8),
            "take_over": take_over,
            "pipelined": True,
        }
        self._answered_s = 0.0
        self._tell, self._is_away = tell, False

    def add(self, packet: Packet) -> None:
        """Its time must be on the server's clock."""
        if len(self.unsent) < MAX_UNSENT_BYTES:
            self.unsent += pack_packets([packet])

    async def run(self, last_added: asyncio.Event) -> None:
        """Until everything added has been received, or the recording is ended at the server."""
        while True:
            try:
                async with connect(self._address, compression=None, proxy=None) as socket:
                    return await self._send_all(socket, last_added)
            except ConnectionClosed as closed:
                if closed.rcvd and closed.rcvd.code == ENDED:
                    return None
                if closed.rcvd and closed.rcvd.code >= REFUSED:
                    raise InputError(f"The server refused the relay: {closed.rcvd.reason}") from None
            except (OSError, WebSocketException):
                pass
            if not self._is_away:
                self._tell("The server is away; packets are being kept for it.")
            self._is_away = True
            await asyncio.sleep(RECONNECT_S)

    async def _send_all(self, socket: ClientConnection, last_added: asyncio.Event) -> None:
        async with asyncio.timeout(ANSWER_S):
            await socket.send(json.dumps(self.hello))
            self._note(await socket.recv())
        if self._is_away:
            self._tell("The server is back.")
        self._is_away = False
        sent_bytes, sent_s = self.received_bytes, time.monotonic()
        while self.unsent or not last_added.is_set():
            first = max(sent_bytes - self.received_bytes, 0)
            fresh = self.unsent[first : first + MAX_MESSAGE_BYTES]
            async with asyncio.timeout(self._answered_s + ANSWER_S - time.monotonic()):
                # An empty message is answered at once, so we also learn that the recording has ended.
                if fresh or last_added.is_set() or time.monotonic() > sent_s + IDLE_S:
                    await socket.send((self.received_bytes + first).to_bytes(8, "little") + fresh)
                    sent_bytes, sent_s = self.received_bytes + first + len(fresh), time.monotonic()
                if len(fresh) == MAX_MESSAGE_BYTES or (last_added.is_set() and not fresh):
                    self._note(await socket.recv())
                elif not last_added.is_set():
                    await self._listen(socket, SEND_S)

    async def _listen(self, socket: ClientConnection, for_s: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(for_s):
                while True:
                    self._note(await socket.recv())

    def _note(self, answer: str | bytes) -> None:
        received_bytes = max(json.loads(answer)["received"], self.received_bytes)
        del self.unsent[: received_bytes - self.received_bytes]
        self.received_bytes, self._answered_s = received_bytes, time.monotonic()
