"""Following a live source: its readings go to a journal on disk, and then their blocks to Redis."""

import asyncio
import os
import time
from collections import deque
from contextlib import aclosing, suppress
from pathlib import Path
from typing import IO

import numpy as np
from redis.exceptions import RedisError

from mindframes_ingest.handlers.sources import readings_of
from mindframes_ingest.live.recording.assembler import Assembler
from mindframes_ingest.live.sources.readings import Link
from mindframes_shared.bus.subscriptions import Context
from mindframes_shared.contracts.messages import Notice
from mindframes_shared.contracts.recordings import HOST_SOURCES, LIVE_ORIGIN, STOP, LiveSamples, RecordLive
from mindframes_shared.domain.eeg.recording import Block
from mindframes_shared.domain.errors import InputError

TICK_S = 0.05
STATUS_S = 0.5
SYNC_S = 5.0  # a power cut loses at most this much; a crash, one tick
# With no samples for this long, the viewer has gone. A scan left running would find someone else's headband.
NEVER_BEGUN_S = 30 * 60
ABANDONED_S = 6 * 3600
# Past this, the oldest seconds are dropped. Only provisional scores miss them.
MAX_UNPUBLISHED_S = 2000


class Recorder:
    def __init__(self, job: RecordLive, journal: IO[bytes], context: Context) -> None:
        """Reads what an earlier worker left in the journal, which may take a while."""
        self.assembler = Assembler(Path(journal.name).read_bytes(), fed_again=job.source not in HOST_SOURCES)
        self.trouble = ""  # the latest reason for there being no samples, with its remedy
        self._job, self._journal, self._context = job, journal, context
        self._folder = context.storage.job(job.job_id)
        self._stop = asyncio.Event()
        self._unwritten = bytearray()
        self._unpublished: deque[Block] = deque(maxlen=MAX_UNPUBLISHED_S)
        self._heard_s = time.monotonic()
        self._has_origin = self._is_over = False

    async def record(self) -> None:
        """Until it is stopped or abandoned, or its source ends or fails. The journal then has it all."""
        self._look_for_stop()
        following, publishing = asyncio.create_task(self._follow()), asyncio.create_task(self._publish())
        synced_s = time.monotonic()
        try:
            while not (await asyncio.wait([following], timeout=TICK_S))[0]:
                self._write()
                self._look_for_stop()
                if time.monotonic() > synced_s + SYNC_S:
                    synced_s = time.monotonic()
                    await asyncio.to_thread(os.fsync, self._journal.fileno())
        finally:
            self._is_over = True  # redis-py can swallow a cancellation that comes together with a reply
            publishing.cancel()
            if self._job.source in HOST_SOURCES:
                self._stop.set()  # it disconnects in good order, and gives up what it still holds
            else:
                following.cancel()  # the next worker gets the same readings again
            await asyncio.wait([following, publishing])
            self._write()
        following.result()

    def _look_for_stop(self) -> None:
        patience_s = NEVER_BEGUN_S if self.assembler.origin_s is None else ABANDONED_S
        if time.monotonic() > self._heard_s + patience_s:
            (self._folder / STOP).touch()  # first, so that the API acknowledges no more packets
        if (self._folder / STOP).exists():
            self._stop.set()

    async def _follow(self) -> None:
        try:
            async with aclosing(readings_of(self._job, self._stop, self._context)) as readings:
                async for reading in readings:
                    assembled = self.assembler.feed([reading], time.monotonic())
                    self._unwritten += assembled.records
                    self._unpublished += assembled.blocks
                    if assembled.samples:
                        self._heard_s = time.monotonic()
                    if isinstance(reading, Link):
                        self.trouble = reading.trouble or self.trouble
        except InputError as error:  # the source failed, or a limit was reached: what there is still counts
            self.trouble = str(error)

    def _write(self) -> None:
        while self._unwritten:  # a full disk first takes part of a write, and only then says so
            del self._unwritten[: self._journal.write(self._unwritten)]
        if not self._has_origin and self.assembler.origin_s is not None:
            origin = self.assembler.origin_s, self.assembler.status(0).simulated
            self._context.storage.write(self._job.job_id, LIVE_ORIGIN, origin)
            self._has_origin = True

    async def _publish(self) -> None:
        """Apart from the writing, which a slow or absent Redis must not hold up."""
        job = self._job
        while not self._is_over:
            self._write()
            blocks = [LiveSamples(job_id=job.job_id, topic=job.topic, block=b) for b in self._unpublished]
            self._unpublished.clear()
            with suppress(RedisError):
                await self._context.bus.send(*blocks, self._status())
            await asyncio.sleep(STATUS_S)

    def _status(self) -> Notice:
        status = self.assembler.status(time.monotonic())
        extras = {
            "trace_uv": np.round(status.trace_uv.astype(float), 1).tolist(),
            "advice": status.advice,
            "origin_unix_s": self.assembler.origin_s,
        }
        return Notice(self._job.topic, "status", vars(status) | extras)
