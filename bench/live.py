"""Live viewings through a real server: Redis, the API and one of each worker, all on this machine.

The EEG is simulated, and relayed as a Muse 2's packets, motion included. For the reel, an hour of it is sent
ahead at full speed; the clock then runs from the request to stop until the reel's first bytes are read. The
stream copy is ffmpeg's concat demuxer on the same ranges, which neither scores, cuts exactly, fades the joins
nor syncs. Both are medians. The 100 relays send in real time from one process, with their players' events,
and every stored sample is compared with what was sent. Memory is that of all the server's processes during
a three-hour viewing by the simulator, run fast.
"""

import asyncio
import statistics
import tempfile
import time
from collections.abc import Iterator
from operator import itemgetter

import numpy as np
import psutil

from bench import sources
from bench.cutting import stream_copy
from bench.harness import table, timed
from mindframes.client.relay import Relay
from mindframes_ingest.live.muse.classic import EEG, UV_PER_COUNT
from mindframes_ingest.live.muse.packets import Packet, link_packet, pack_packets
from mindframes_ingest.live.sources.readings import State
from mindframes_ingest.simulator import simulate_recording
from mindframes_shared.contracts.relay import FRAME_HEADER
from mindframes_shared.domain.timeline import Span
from mindframes_shared.storage.inputs import load_recording
from mindframes_shared.storage.store import Storage
from tests.live.headband import classic_motion, ramp_uv
from tests.live.support import GROUP_S, packets_of
from tests.live.viewing import Live
from tests.stack import TOKEN, Stack, until

REPEATS = 3
HEADSETS, HEADSET_S = 100, 30
LONG_S, LONG_SPEED = 3 * 3600, 300
FRAME = np.dtype([("time_s", "<f8"), ("characteristic", "u1"), ("length", "<u2"), ("data", "u1", 20)])

Row = tuple[str, str, str]


def measure() -> str:
    rows: list[Row] = []
    for scenario in (end_to_reel, many_headsets, long_viewing):
        with tempfile.TemporaryDirectory(dir=sources.h264(10).parent) as name, Stack(name) as stack:
            rows += scenario(stack)
    return table(["Scenario", "Measure", "Result"], rows)


def end_to_reel(stack: Stack) -> Iterator[Row]:
    source, ours_s, copy_s = sources.h264(60), [], []
    video_id = stack.client.upload_video(source).id
    for seed in range(REPEATS):
        live = watch_an_hour(stack, video_id, seed)
        began_s = time.perf_counter()
        live.request("POST", "/live/stop")
        reel = stack.client.make_reel(live.id)
        stack.http.get(f"/reels/{reel.id}/file", headers={"Range": "bytes=0-65535"}).raise_for_status()
        ours_s.append(time.perf_counter() - began_s)
        spans = [Span(moment.start_s, moment.end_s) for moment in reel.moments]
        copy_s.append(timed(stream_copy(source, spans, stack.folder / f"copy-{seed}.mp4")).wall_s)
    ours, copy = statistics.median(ours_s), statistics.median(copy_s)
    yield "End of a 1 h viewing", "to a playable 12 min reel", f"{ours:.2f} s"
    yield "", "stream copy of the same ranges", f"{copy:.2f} s"
    yield "", "ours over the copy (target 1.5x)", f"{ours / copy:.1f}x"


def watch_an_hour(stack: Stack, video_id: str, seed: int) -> Live:
    """Returns once the server has caught up and is idle, as it would be at the end of a real hour."""
    live, start_s = Live(stack, video_id, "relay"), time.time() - 3500
    interest = np.repeat(np.random.default_rng(seed).random(180), 20).tolist()
    frames = muse_frames(simulate_recording(interest, seed=seed).segments[0].samples_uv, start_s)
    live.player(start_s, (0, "play", 0), (3600, "pause", 3600))
    live.relay(frames)
    until(lambda: any(live.scores()[-2:]), timeout_s=300, every_s=0.5)
    time.sleep(1)
    return live


def muse_frames(samples_uv: np.ndarray, start_s: float) -> bytes:
    """Four EEG packets for each 12 samples, two of motion for 13 in 16 of those, and then the link's end."""
    counts = np.clip(np.round(samples_uv / UV_PER_COUNT) + 2048, 0, 4095).astype(np.uint16)
    first, second = counts.reshape(4, -1, 6, 2).transpose(3, 1, 0, 2)
    groups = np.arange(len(first))
    frames = np.zeros((len(groups), 6), FRAME)
    frames["time_s"], frames["length"] = (start_s + (groups + 1) * GROUP_S)[:, None], 20
    motion = classic_motion(0, turning=10)
    frames["characteristic"] = [*EEG, *(characteristic for characteristic, _ in motion)]
    frames["data"][:, 4:] = [list(data) for _, data in motion]
    packed = np.stack([first >> 4, first << 4 | second >> 8, second], axis=-1)
    frames["data"][:, :4, 2:] = packed.reshape(-1, 4, 18).astype(np.uint8)
    frames["data"][..., :2] = groups.astype(">u2").view(np.uint8).reshape(-1, 1, 2)
    sent = frames[(np.arange(6) < 4) | (groups % 16 < 13)[:, None]]
    return sent.tobytes() + pack_packets([link_packet(sent["time_s"][-1], State.ENDED)])


def many_headsets(stack: Stack) -> Iterator[Row]:
    video_id = stack.client.upload_video(sources.h264(10)).id
    lives = [Live(stack, video_id, "relay") for _ in range(HEADSETS)]
    for live in lives:
        live.player(time.time(), (0, "play", 0))
    n_groups = round(HEADSET_S / GROUP_S)
    began_s, before_s = time.perf_counter(), _cpu_s(stack)
    waits_s = asyncio.run(_relay_all(stack, lives, packets_of(n_groups, 0.0)))
    cores = (_cpu_s(stack) - before_s) / (time.perf_counter() - began_s)
    for live in lives:
        live.request("POST", "/live/stop")
    sent_uv, n_kept = ramp_uv(0, 12 * n_groups), 0
    for live in lives:
        live.outcome()
        segments = load_recording(Storage(stack.data_dir), live.recording_id).segments
        kept_uv = np.hstack([segment.samples_uv for segment in segments])
        n_kept += np.count_nonzero((kept_uv == sent_uv[:, : kept_uv.shape[1]]).all(axis=0))
    n_sent = HEADSETS * sent_uv.shape[1]
    yield f"{HEADSETS} relays for {HEADSET_S} s", "samples lost", f"{n_sent - n_kept:,} of {n_sent:,}"
    yield "", "oldest packet not yet acknowledged, 99th percentile", f"{np.quantile(waits_s, 0.99):.2f} s"
    yield "", "server's processor use", f"{cores:.2f} cores"


async def _relay_all(stack: Stack, lives: list[Live], packets: list[Packet]) -> list[float]:
    relays, last_added = [Relay(stack.url, TOKEN, live.id) for live in lives], asyncio.Event()
    start_s, waits_s = time.time(), []
    async with asyncio.TaskGroup() as tasks:
        for relay in relays:
            tasks.create_task(relay.run(last_added))
        for first in range(0, len(packets), 12):
            burst = [Packet(start_s + time_s, *rest) for time_s, *rest in packets[first : first + 12]]
            await asyncio.sleep(burst[-1].arrival_s - time.time())
            frames = pack_packets(burst)
            for relay in relays:
                if relay.unsent:
                    waits_s.append(time.time() - FRAME_HEADER.unpack_from(relay.unsent)[0])
                relay.unsent += frames
        for relay in relays:
            relay.add(link_packet(time.time(), State.ENDED))
        last_added.set()
    return waits_s


def long_viewing(stack: Stack) -> Iterator[Row]:
    """It is watched in 18 runs of the same 10 minutes."""
    live = Live(stack, stack.client.upload_video(sources.h264(10)).id, "simulator", speed=LONG_SPEED)
    readings_mb = []
    with live.events() as next_event:
        origin_s = next_event("status", lambda status: status["origin_unix_s"])["origin_unix_s"]
        live.player(origin_s, *((time_s, "play", 0) for time_s in range(0, LONG_S, 600)))
        for time_s in range(3600, LONG_S + 1, 3600):
            next_event("status", lambda status, time_s=time_s: status["received_s"] >= time_s)
            readings_mb.append({name: one.memory_info().rss / 1e6 for name, one in _processes(stack).items()})
    duration_s = live.stop()["summary"]["duration_s"]
    assert duration_s >= LONG_S, duration_s
    totals, ingests = ([f"{pick(mb):.0f}" for mb in readings_mb] for pick in (_total, itemgetter("ingest")))
    yield "3 h viewing", "memory of all processes after 1, 2 and 3 h", f"{', '.join(totals)} MB"
    yield "", "of which ingest", f"{', '.join(ingests)} MB"


def _total(memory_mb: dict[str, float]) -> float:
    return sum(memory_mb.values())


def _processes(stack: Stack) -> dict[str, psutil.Process]:
    return {name: psutil.Process(process.pid) for name, process in stack.processes.items()}


def _cpu_s(stack: Stack) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in _processes(stack).values())
