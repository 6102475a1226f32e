"""A live recording as a job: hold it until it is stopped, then file it like an uploaded one."""

import asyncio
from collections.abc import Sequence
from functools import cache
from weakref import WeakValueDictionary

from mindframes_ingest.blocks import cut_blocks
from mindframes_ingest.handlers.hub import Hub
from mindframes_ingest.handlers.journal import GROWN_JOURNAL, READINGS, Journal
from mindframes_ingest.handlers.recorder import Recorder
from mindframes_ingest.handlers.sources import CHOSEN
from mindframes_ingest.handlers.store import store_recording
from mindframes_ingest.live.muse.scanning import list_headbands
from mindframes_ingest.live.recording.finish import build_recording
from mindframes_shared.bus.subscriptions import Context, Subscription, in_thread
from mindframes_shared.contracts.live import FEATURES
from mindframes_shared.contracts.recordings import FindHeadbands, RecordLive
from mindframes_shared.contracts.relay import PACKETS
from mindframes_shared.domain.errors import InputError
from mindframes_shared.runtime.settings import Settings
from mindframes_shared.storage.keys import job_key

MAX_LIVE = 1000  # recordings that one worker holds at a time
MAX_FILING = 2  # each takes a few times its recording's size in memory
SCAN_S = 4.0


def subscriptions(settings: Settings) -> list[Subscription]:
    anywhere, on_this_host = RecordLive.QUEUE, f"{RecordLive.QUEUE}:{settings.worker_name}"
    handler = LiveHandler()
    return [
        Subscription(queue, (RecordLive, FindHeadbands), handler, concurrency=MAX_LIVE)
        for queue in (anywhere, on_this_host)
    ]


class LiveHandler:
    def __init__(self) -> None:
        self._hub_on = cache(Hub)
        self._filing = asyncio.Semaphore(MAX_FILING)
        # A job can come back, as after a wipe of Redis, before its last attempt has let go.
        self._attempts: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def __call__(self, messages: Sequence[RecordLive | FindHeadbands], context: Context) -> None:
        (job,) = messages
        if isinstance(job, RecordLive):
            turn = self._attempts.setdefault(job.job_id, asyncio.Lock())
            if turn.locked():  # that attempt may go on, but queueing this one has dropped its claim
                await self._hub_on(context.bus).claim(job.job_id)
            async with turn:
                await self._record(job, context)
        else:
            found = [(headband.name, headband.rssi_dbm) for headband in await list_headbands(SCAN_S)]
            await asyncio.to_thread(context.storage.finish, job.job_id, found)

    async def _record(self, job: RecordLive, context: Context) -> None:
        hub, journal = self._hub_on(context.bus), await asyncio.to_thread(Journal, context.storage, job)
        if await asyncio.to_thread(context.storage.is_done, job.job_id):
            return
        recorder = Recorder(job, journal, hub.outbox, context)
        async with hub.serving(recorder):
            await recorder.record()
        if recorder.assembler.origin_s is None and recorder.trouble:
            raise InputError(recorder.trouble)
        async with self._filing:
            await in_thread(_file, (job.job_id, journal), context)


def _file(work: tuple[str, Journal], context: Context) -> None:
    (job_id, journal), storage = work, context.storage
    records = journal.read()
    if storage.is_done(job_id):  # by another worker, which may have been deleting the chunks meanwhile
        return
    recording, origin_unix_s = build_recording(records)
    if next(cut_blocks(recording), None) is None:
        raise InputError("Not one whole second of EEG arrived; start again, and record for longer.")
    store_recording(storage, job_id, recording, origin_unix_s)
    spent = tuple(job_key(job_id, name) for name in (READINGS, PACKETS, FEATURES, CHOSEN, GROWN_JOURNAL))
    storage.delete(*(key for key in storage.sizes(job_key(job_id)) if key.startswith(spent)))
