"""A relay's packets as readings: from the stream as they come, and from the store where it has a hole."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator

from mindframes_ingest.handlers.journal import Journal
from mindframes_ingest.live.muse.decoder import Decoder
from mindframes_ingest.live.sources.readings import Reading
from mindframes_shared.contracts.live import Relayed
from mindframes_shared.contracts.relay import PACKETS, split_frames
from mindframes_shared.storage.chunks import covering, list_chunks
from mindframes_shared.storage.store import Storage

# Decoded at a time, so that a backlog never holds up the other recordings for long. It exceeds any frame.
SLICE_BYTES = 70_000
MAX_WAITING = 200  # messages that came after a hole; the store will have any that are dropped


class RelayReader:
    """Whenever it yields, `run`, `offset` and `decoder` say how to carry on after those readings."""

    def __init__(self, storage: Storage, job_id: str, journal: Journal) -> None:
        self._storage, self._job_id, self._journal = storage, job_id, journal
        self.run, self.offset, self.decoder = journal.resumed.run, journal.resumed.offset, Decoder()
        if journal.resumed.decoder:
            self.decoder.resume(journal.resumed.decoder)
        self._waiting: deque[Relayed] = deque(maxlen=MAX_WAITING)
        self._stored = self.run, 0  # the furthest run and offset known to be in the store
        self.has_news = asyncio.Event()

    def receive(self, message: Relayed) -> None:
        self._stored = max(self._stored, (message.run, message.stored))
        if message.frames:
            self._waiting.append(message)
        self.has_news.set()

    async def readings(self, stop: asyncio.Event) -> AsyncGenerator[list[Reading]]:
        """To the very end of what is stored, once `stop` and then `has_news` are set."""
        is_behind = True
        while True:
            self.has_news.clear()
            is_last_look = stop.is_set()
            while is_behind or is_last_look:
                known = self._stored
                async for readings in self._from_store():
                    yield readings
                if self._stored[0] == known[0]:
                    break
            while self._waiting and (self._waiting[0].run, self._waiting[0].start) <= (self.run, self.offset):
                message = self._waiting.popleft()
                if message.run == self.run:
                    yield self._decode(message.frames[self.offset - message.start :])
            if is_last_look:
                yield self.decoder.flush()
                return
            if not (is_behind := self._stored > (self.run, self.offset)):
                await self.has_news.wait()

    async def _from_store(self) -> AsyncGenerator[list[Reading]]:
        """A run is left only on a listing made after its successor was known, which cannot miss a chunk."""
        last_run, stored = self._stored
        chunks = covering(await asyncio.to_thread(list_chunks, self._storage, self._job_id, PACKETS))
        if chunks:
            self._stored = max(self._stored, (chunks[-1].run, chunks[-1].end))
        for chunk in chunks:
            if chunk.run > last_run or (chunk.run, chunk.end) <= (self.run, self.offset):
                continue
            frames = await asyncio.to_thread(self._storage.get, chunk.key(self._job_id, PACKETS))
            yield await self._skip_to(chunk.run, chunk.start)
            while self.offset < chunk.end:
                before = self.offset
                yield self._decode(frames[self.offset - chunk.start :][:SLICE_BYTES])
                if self.offset == before:  # damaged
                    self.offset = chunk.end
                await asyncio.sleep(0)
        yield await self._skip_to(last_run, stored)

    async def _skip_to(self, run: int, offset: int) -> list[Reading]:
        """Usually that is where we are, or the start of a later run. Lost packets show as a gap."""
        if (run, offset) <= (self.run, self.offset):
            return []
        await asyncio.to_thread(self._journal.check_not_overtaken)  # or its writer has deleted them
        readings = []
        if run > self.run:
            readings, self.decoder = self.decoder.flush(), Decoder()
        self.run, self.offset = run, offset
        return readings

    def _decode(self, frames: bytes) -> list[Reading]:
        packets, n_bytes = split_frames(frames)
        self.offset += n_bytes
        return self.decoder.feed(packets)
