"""Simulated headsets that publish a block each second, as ingest does, to real DSP and classifier workers."""

import asyncio
import secrets
import time
from dataclasses import dataclass

import numpy as np
import psutil

from mindframes_dsp.extract import extract_features
from mindframes_ingest.blocks import cut_blocks
from mindframes_ingest.simulator import simulate_recording
from mindframes_shared.bus.client import Bus, channel, job_key, live_key
from mindframes_shared.contracts import codec
from mindframes_shared.contracts.live import LiveSamples, Origin
from mindframes_shared.contracts.messages import Notice
from mindframes_shared.domain.eeg.recording import Block
from mindframes_shared.runtime.settings import load_settings
from tests.stack import Stack, until

ORIGIN = Origin(0.0, simulated=True)
TICK_S = 0.02
GRACE_S = 2  # a block that takes longer counts as never answered


@dataclass(frozen=True)
class Load:
    p50_s: float
    p99_s: float
    n_lost: int  # seconds whose features the classifier did not gather, bit for bit
    peak_mb: float
    cores: float


def run_headsets(stack: Stack, n_headsets: int, seconds: int) -> Load:
    blocks = list(cut_blocks(simulate_recording([0.5] * (seconds + 1)), block_s=1))[:seconds]
    ids = [secrets.token_hex(12) for _ in range(n_headsets)]
    with stack.redis.pipeline() as writes:
        for job_id in ids:
            writes.hset(job_key(job_id), "queued", 1)
        writes.execute()
    processes = [psutil.Process(process.pid) for process in stack.processes.values()]
    cpu_s = -sum(sum(process.cpu_times()[:2]) for process in processes)
    delays_s, peak_bytes = asyncio.run(_publish(stack, ids, blocks, processes))
    cpu_s += sum(sum(process.cpu_times()[:2]) for process in processes)
    until(lambda: not any(b":queue:" in key for key in stack.backlog()), 120, 0.5)
    stack.redis.delete(*map(job_key, ids))

    expected, n_lost = {row.tobytes() for row in extract_features(blocks)}, 0
    for job_id in ids:
        n_lost += len(expected - set(stack.redis.hvals(live_key(job_id))))
    stack.redis.delete(*map(live_key, ids))
    p50_s, p99_s = np.percentile(delays_s, [50, 99], method="higher")
    return Load(p50_s, p99_s, n_lost, peak_bytes / 1e6, cpu_s / seconds)


async def _publish(
    stack: Stack, ids: list[str], blocks: list[Block], processes: list[psutil.Process]
) -> tuple[np.ndarray, int]:
    """Block `n` is due `n / len(ids)` seconds in. Delay counts from then, so a late publisher adds to it."""
    bus = Bus(load_settings(redis_url=stack.env["MINDFRAMES_REDIS_URL"]))
    places = {job_id: place for place, job_id in enumerate(ids)}
    total, n_sent, peak_bytes = len(ids) * len(blocks), 0, 0
    delays_s = np.full(total, np.inf)

    async def listen() -> None:
        async for message in listener.listen():
            notice = codec.decode(message["data"], Notice)
            n = round(notice.data["time_s"]) * len(ids) + places[notice.topic]
            delays_s[n] = time.monotonic() - began_s - n / len(ids)

    async with bus.listener() as listener:
        await listener.subscribe(*map(channel, ids))
        began_s, listening = time.monotonic() + 0.5, asyncio.create_task(listen())
        while (elapsed_s := time.monotonic() - began_s) < len(blocks) + GRACE_S:
            due = range(n_sent, min(int(elapsed_s * len(ids)), total))
            pairs = ((ids[n % len(ids)], blocks[n // len(ids)]) for n in due)
            await bus.send(
                *(LiveSamples(job_id=one, topic=one, origin=ORIGIN, block=block) for one, block in pairs)
            )
            n_sent += len(due)
            peak_bytes = max(peak_bytes, sum(process.memory_info().rss for process in processes))
            await asyncio.sleep(TICK_S)
        listening.cancel()
    await bus.close()
    return delays_s, peak_bytes
