"""The live job in this process, for what takes hours or luck to see through a server."""

import asyncio
from contextlib import suppress

import pytest

from mindframes_ingest.handlers import recorder
from mindframes_ingest.handlers.live import handle_live
from mindframes_ingest.live.muse.packets import pack_packets
from mindframes_shared.bus.subscriptions import Context
from mindframes_shared.contracts.recordings import STOP, RecordLive
from mindframes_shared.domain.errors import InputError
from mindframes_shared.runtime.settings import Settings
from mindframes_shared.storage.inputs import load_recording
from mindframes_shared.storage.store import Storage
from tests.live.headband import FakeMuse
from tests.live.support import START_S, packets_of, until


class DeafBus:
    """Like redis-py when a reply and a cancellation come together."""

    async def send(self, *_):
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(0.5)


@pytest.fixture
def context(tmp_path):
    (tmp_path / "jobs/job").mkdir(parents=True)
    return Context(Settings(data_dir=tmp_path), Storage(tmp_path), DeafBus())


def record(context, source):
    return asyncio.create_task(handle_live([RecordLive(job_id="job", topic="", source=source)], context))


async def test_an_abandoned_recording_ends_by_itself_and_is_kept(context, monkeypatch):
    monkeypatch.setattr(recorder, "ABANDONED_S", 0.1)
    (context.storage.job("job") / "packets-0000.a").write_bytes(pack_packets(packets_of(64)))
    await asyncio.wait_for(record(context, "relay"), 20)
    assert load_recording(context.storage, "job").duration_s == pytest.approx(3, abs=0.001)
    assert (context.storage.job("job") / STOP).exists()  # so the API acknowledges no more


async def test_one_that_never_began_says_so(context, monkeypatch):
    monkeypatch.setattr(recorder, "NEVER_BEGUN_S", 0.1)
    with pytest.raises(InputError, match="No EEG arrived"):
        await record(context, "relay")


async def test_less_than_a_second_is_no_recording(context):
    (context.storage.job("job") / "packets-0000.a").write_bytes(pack_packets(packets_of(20)))
    (context.storage.job("job") / STOP).touch()
    with pytest.raises(InputError, match="whole second"):
        await record(context, "relay")


async def test_reaching_the_limit_keeps_all_that_came_before(context):
    packets = packets_of(64) + packets_of(64, START_S + 25 * 3600)
    (context.storage.job("job") / "packets-0000.a").write_bytes(pack_packets(packets))
    await record(context, "relay")
    assert load_recording(context.storage, "job").duration_s == pytest.approx(3, abs=0.001)


async def test_the_next_worker_takes_the_same_headband(context, bluez):
    own, strangers = FakeMuse(), FakeMuse("Muse-0BAD", rssi=-30)
    bluez.headbands.append(own)
    for n_connections in (1, 2):
        recording = record(context, "bluetooth")
        await until(lambda n=n_connections: own.n_connections == n and own.running)
        recording.cancel()
        await asyncio.wait([recording])
        assert not own.connected
        bluez.headbands[1:] = [strangers]
    assert strangers.n_connections == 0
