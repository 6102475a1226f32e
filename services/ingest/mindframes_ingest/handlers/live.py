"""A live recording as a job: hold it until it is stopped, then file it like an uploaded one."""

import asyncio
import fcntl
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from mindframes_ingest.blocks import cut_blocks
from mindframes_ingest.handlers.recorder import Recorder
from mindframes_ingest.handlers.sources import CHOSEN
from mindframes_ingest.handlers.store import store_recording
from mindframes_ingest.live.muse.scanning import list_headbands
from mindframes_ingest.live.recording.finish import build_recording
from mindframes_shared.bus.subscriptions import Context, in_thread
from mindframes_shared.contracts.recordings import (
    LIVE_FEATURES,
    SPOOL_PREFIX,
    STOP,
    FindHeadbands,
    RecordLive,
)
from mindframes_shared.domain.errors import InputError

JOURNAL = "journal"
SCAN_S = 4.0


async def handle_live(messages: Sequence[RecordLive | FindHeadbands], context: Context) -> None:
    (job,) = messages
    if isinstance(job, RecordLive):
        await _record(job, context)
    else:
        found = await list_headbands(SCAN_S)
        context.storage.finish(job.job_id, [(headband.name, headband.rssi_dbm) for headband in found])


async def _record(job: RecordLive, context: Context) -> None:
    folder = context.storage.job(job.job_id)
    with (folder / JOURNAL).open("ab", buffering=0) as journal:
        await _lock(journal)
        if context.storage.is_done(job.job_id):  # by the worker that held the lock
            _tidy(folder)
            return
        recorder = await asyncio.to_thread(Recorder, job, journal, context)
        await recorder.record()
        (folder / STOP).touch()  # if it ended by itself
        if recorder.assembler.origin_s is None and recorder.trouble:
            raise InputError(recorder.trouble)
        await in_thread(_file, job, context)


async def _lock(journal: IO[bytes]) -> None:
    """A worker that has lost this job's lease may take a moment to let go."""
    while True:
        with suppress(BlockingIOError):
            return fcntl.flock(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
        await asyncio.sleep(0.1)


def _file(job: RecordLive, context: Context) -> None:
    folder = context.storage.job(job.job_id)
    recording, origin_unix_s = build_recording((folder / JOURNAL).read_bytes())
    if next(cut_blocks(recording), None) is None:
        raise InputError("Not one whole second of EEG arrived; start again, and record for longer.")
    store_recording(context.storage, job.job_id, recording, origin_unix_s)
    _tidy(folder)


def _tidy(folder: Path) -> None:
    for name in (JOURNAL, LIVE_FEATURES, CHOSEN, f"{SPOOL_PREFIX}*"):
        for path in folder.glob(name):
            path.unlink(missing_ok=True)
