"""The relay protocol: what is acknowledged is kept, whatever happens next."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from mindframes import ApiError
from mindframes_ingest.live.muse.packets import Packet, pack_packets
from tests.live.headband import IDENTIFIERS, FakeMuse, ramp_uv
from tests.live.support import GROUP_S, packets_of
from tests.live.viewing import Live, close_of, ended
from tests.stack import Stack, until


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("relay"), lease_s=2) as running:
        yield running


@pytest.fixture(scope="module")
def video(stack, talk):
    return stack.client.upload_video(talk).id


@pytest.fixture
def live(stack, video):
    return Live(stack, video, "relay")


def assert_whole(live, n_groups):
    assert live.stop()["summary"]["gaps"] == 0
    np.testing.assert_allclose(live.samples()[1], ramp_uv(0, 12 * n_groups), atol=0.001)


def test_messages_may_split_frames_and_repeat_bytes(live):
    frames = ended(packets_of(60, time.time() - 60))
    with live.socket() as socket:
        assert socket.exchange(bytes(8) + frames[:50]) == 11 + 31  # whole frames
        assert socket.exchange((50).to_bytes(8, "little") + frames[50:80]) == 11 + 2 * 31
        socket.exchange(bytes(8) + frames[:2000])
    with live.socket() as socket:
        assert 1970 < socket.received <= 2000
        socket.send(frames, step=777)
    assert_whole(live, 60)
    assert not list(live.folder.glob("packets-*"))


def test_a_frame_torn_by_a_crash_is_asked_for_again(live):
    frames = ended(packets_of(60, time.time() - 60))
    live.relay(frames[:42])
    with next(live.folder.glob("packets-*")).open("ab") as spool:
        spool.write(frames[42:60])
    live.relay(frames)
    assert_whole(live, 60)


def test_a_stop_waits_for_what_the_relay_still_holds(live):
    frames = pack_packets(packets_of(200, time.time() - 200 * GROUP_S + 2))
    live.relay(frames[:3100])
    with ThreadPoolExecutor() as pool:
        stopping = pool.submit(live.request, "POST", "/live/stop")
        time.sleep(0.5)
        with live.socket() as socket:  # back after a drop
            socket.send(frames)
            stopping.result()
            assert close_of(lambda: socket.exchange(bytes(8)))[0] == 4410
    assert_whole(live, 200)


def test_every_packet_acknowledged_around_a_stop_is_kept(live):
    packets = packets_of(20_000, time.time(), tamper=lambda _, notifications: notifications[:4])
    frames = pack_packets(packets)
    with live.socket() as socket, ThreadPoolExecutor() as pool:
        socket.send(frames[: 124 * 50])
        pool.submit(live.request, "POST", "/live/stop")
        assert close_of(lambda: socket.send(frames, step=124))[0] == 4410
    assert_whole(live, socket.received // 124)


def test_a_reloaded_page_takes_over_and_a_stranger_does_not(live):
    start_s = time.time() - 60
    with live.socket("before") as before:
        before.send(pack_packets(packets_of(60, start_s)))
        assert close_of(live.socket("other", take_over=False).__enter__)[0] == 4409
        live.relay(ended(packets_of(60, start_s + 10)), "after")
        assert close_of(lambda: before.exchange(bytes(8)))[0] == 4409
    assert close_of(live.socket("before").__enter__)[0] == 4409
    assert live.stop()["summary"]["gaps"] == 1
    times_s, _ = live.samples()
    assert (len(times_s), times_s[720]) == (1440, pytest.approx(start_s + 10, abs=0.001))


def test_identifiers_never_reach_the_disk(stack, live):
    start_s, muse = time.time() - 60, FakeMuse()
    replies = [Packet(start_s, *piece) for ask in (b"\x03v1\n", b"\x02s\n") for piece in muse.write(ask)]
    quiet = packets_of(30, start_s, tamper=lambda _, notifications: notifications[:4])
    frames = ended([*replies, *quiet])
    with live.socket() as socket, live.events() as next_event:
        socket.send(frames, step=40)
        status = next_event("status", lambda status: status["received_s"])
    assert (status["source"], status["battery_percent"]) == ("Muse 2", 82)
    spooled = next(live.folder.glob("packets-*")).read_bytes()
    parts = [value[at : at + 5].encode() for value in IDENTIFIERS.values() for at in range(len(value) - 4)]
    assert any(part in frames for part in parts)
    assert [part for part in parts if part in spooled] == []
    live.stop()


@pytest.mark.parametrize(
    ("message", "code", "words"),
    [
        ("text", 4400, "binary"),
        (b"short", 4400, "binary"),
        ((5).to_bytes(8, "little") + b"late", 4400, "resend from offset 0"),
        (bytes(8) + pack_packets([Packet(12.5, 3, bytes(20))]), 4400, "Unix seconds"),
        (bytes(8) + pack_packets([Packet(np.nan, 3, bytes(20))]), 4400, "Unix seconds"),
    ],
)
def test_a_wrong_message_is_refused_in_words(live, message, code, words):
    with live.socket() as socket:
        closed = close_of(lambda: socket.exchange(message))
    assert (closed[0], words in closed[1]) == (code, True)
    live.request("DELETE", "")


def test_a_relay_needs_a_token_a_plain_name_and_a_recording(stack, video, live):
    assert close_of(live.socket(token="wrong").__enter__)[0] == 4401
    assert close_of(live.socket("../run").__enter__)[0] == 4400
    assert close_of(Live(stack, video).socket().__enter__)[0] == 4409
    with live.socket() as socket:
        live.request("DELETE", "/recording")
        assert close_of(lambda: socket.exchange(bytes(8)))[0] == 4410


def test_a_replaced_token_ends_its_relay(stack, live):
    address = f"/viewers/{live.request('GET', '')['viewer_id']}/token"
    with live.socket(token=stack.client.request("POST", address)["token"]) as socket:
        stack.client.request("POST", address)
        assert close_of(lambda: socket.exchange(bytes(8)))[0] == 4401
    live.request("DELETE", "")


def test_a_recording_that_broke_off_carries_on_and_is_never_replaced(stack, live, eeg):
    frames = ended(packets_of(200, time.time() - 60))
    live.relay(frames[: 11 + 31 * 500])
    until((live.folder / "live-origin").exists)
    stack.redis.hset(f"mindframes:job:{live.recording_id}", mapping={"error": "Disk full.", "retryable": 1})
    assert live.outcome()["status"] == "failed"
    live.relay(frames)
    with pytest.raises(ApiError, match="broke off"):
        live.start("simulator")
    with pytest.raises(ApiError, match="only copy"):
        stack.client.upload_recording(live.id, eeg)
    first_id = live.recording_id
    live.start("relay")
    assert live.recording_id == first_id
    assert_whole(live, 200)


def test_nothing_is_lost_when_everything_dies_in_turn(stack, video, live):
    frames = ended(packets_of(1200, time.time() - 100))
    simulator = Live(stack, video, "simulator", speed=5)

    def relay_more(part):
        size = (live.folder / "journal").stat().st_size
        live.relay(frames[: 11 + 31 * 1500 * part])
        until(lambda: (live.folder / "journal").stat().st_size > size)

    until((simulator.folder / "live-origin").exists)
    until((live.folder / "journal").exists)
    relay_more(1)
    stack.kill("ingest", "api")
    stack.start("ingest", "api")
    relay_more(2)
    stack.redis.flushall()
    relay_more(3)
    stack.kill("redis")
    relay_more(4)
    stack.start("redis")
    live.relay(frames)
    assert_whole(live, 1200)
    assert simulator.stop()["summary"]["gaps"] == 0
