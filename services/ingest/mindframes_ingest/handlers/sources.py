"""The source that a live job names, as readings.

A relay, a replay and the simulator give the same readings each time, from their start. So a worker that takes
over from one that died loses nothing of them.
"""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from pathlib import Path

from mindframes_ingest.live.muse.bluetooth import bluetooth_packets
from mindframes_ingest.live.muse.decoder import Decoder, decode
from mindframes_ingest.live.muse.packets import unpack_packets
from mindframes_ingest.live.sources.base import is_set_within
from mindframes_ingest.live.sources.lsl import lsl_readings
from mindframes_ingest.live.sources.osc import osc_readings
from mindframes_ingest.live.sources.readings import Link, Reading, State
from mindframes_ingest.live.sources.replay import replay, simulate
from mindframes_shared.bus.subscriptions import Context
from mindframes_shared.contracts.recordings import HOST_SOURCES, SPOOL_PREFIX, RecordLive
from mindframes_shared.contracts.relay import BEGAN
from mindframes_shared.media import demo_video
from mindframes_shared.storage.inputs import load_recording

CHOSEN = "chosen"  # in the recording's folder: the full name of the headband or LSL stream that was found
SPOOL_POLL_S = 0.25
# Read at a time, so that a backlog never holds up the other recordings for long.
SPOOL_READ_BYTES = 2**14


async def readings_of(job: RecordLive, stop: asyncio.Event, context: Context) -> AsyncGenerator[Reading]:
    """Ends once `stop` is set, or when a replay is over."""
    if job.source in HOST_SOURCES and stop.is_set():  # and this may be another host
        return
    storage = context.storage
    is_chosen = (storage.job(job.job_id) / CHOSEN).exists()
    name = storage.read(job.job_id, CHOSEN, str) if is_chosen else job.name
    must_choose = not is_chosen and job.source in ("bluetooth", "lsl")
    async with aclosing(await _open(job, name, stop, context)) as readings:
        async for reading in readings:
            if must_choose and isinstance(reading, Link) and reading.state is State.CONNECTED:
                # The next worker must not take whichever is in reach by then.
                storage.write(job.job_id, CHOSEN, reading.detail)
                must_choose = False
            yield reading


async def _open(
    job: RecordLive, name: str | None, stop: asyncio.Event, context: Context
) -> AsyncGenerator[Reading]:
    storage = context.storage
    match job.source:
        case "relay":
            return _spooled(storage.job(job.job_id), stop)
        case "bluetooth":
            return decode(bluetooth_packets(stop, name))
        case "osc":
            return osc_readings(stop, job.port, context.settings.osc_host)
        case "lsl":
            return lsl_readings(stop, name)
        case "replay":
            recording = await asyncio.to_thread(load_recording, storage, str(job.replay_id))
            return replay(stop, recording, job.speed, start_s=storage.read(job.job_id, BEGAN, float))
        case "simulator":
            levels = job.interest or demo_video.INTEREST
            return simulate(
                stop,
                lambda time_s: levels[int(time_s) % len(levels)],
                seed=int(job.job_id[:8], 16),
                speed=job.speed,
                start_s=storage.read(job.job_id, BEGAN, float),
            )


async def _spooled(folder: Path, stop: asyncio.Event) -> AsyncGenerator[Reading]:
    """Follow the files that the API writes relayed packets to, from their start, and to their very end."""
    number, offset, torn, decoder = 0, 0, b"", Decoder()
    while True:
        # Both are looked at before reading: by then, nothing more can be added to what is read.
        is_last_look, runs = stop.is_set(), sorted(folder.glob(f"{SPOOL_PREFIX}*"))
        if data := _read(runs[number], offset) if runs else b"":
            offset += len(data)
            packets, torn = unpack_packets(torn + data)
            for reading in decoder.feed(packets):
                yield reading
        if len(data) == SPOOL_READ_BYTES:
            await asyncio.sleep(0)
        elif number + 1 < len(runs) or is_last_look:
            for reading in decoder.flush():
                yield reading
            if number + 1 >= len(runs):
                return
            number, offset, torn, decoder = number + 1, 0, b"", Decoder()
        else:
            await is_set_within(stop, SPOOL_POLL_S)


def _read(path: Path, offset: int) -> bytes:
    with path.open("rb", buffering=0) as file:
        file.seek(offset)
        return file.read(SPOOL_READ_BYTES)
