"""The clock, the blocks, the status and the journal."""

import gc
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindframes_ingest.blocks import cut_blocks
from mindframes_ingest.live.recording import clock
from mindframes_ingest.live.recording.assembler import Assembler, Tally
from mindframes_ingest.live.recording.finish import build_recording
from mindframes_ingest.live.recording.journal import encode_record
from mindframes_ingest.live.sources.readings import Battery, Eeg, Link, State, Stream
from mindframes_shared.domain.eeg.recording import Marker
from mindframes_shared.domain.errors import InputError, LimitError
from tests.live.headband import ramp_uv
from tests.live.support import START_S, decoded, journal_of, packets_of, recording_of, samples_of

STREAM = Stream("test", 256.0)
QUIET_UV = np.zeros((4, 64), np.float32)


def through_a_radio(taken_s, seed=0):
    """Arrival times: at least 10 ms late, in bursts up to 140 ms apart, stalling 1.4 to 4 s each minute."""
    random = np.random.default_rng(seed)
    bursts_s = taken_s[0] + np.cumsum(random.uniform(0.003, 0.14, int((taken_s[-1] - taken_s[0]) * 15) + 200))
    bursts_s = bursts_s[(bursts_s + 20) % 60 > 1.4 + (bursts_s + 20) // 60 % 3 * 1.3]
    return bursts_s[np.searchsorted(bursts_s, taken_s + 0.01)]


def readings_arriving(arrivals_s):
    return [STREAM, *(Eeg(64 * n, arrival_s, QUIET_UV) for n, arrival_s in enumerate(arrivals_s.tolist()))]


def final_times_s(arrivals_s):
    """When the final recording says that each reading's last sample was taken, and its number of segments."""
    recording, origin_s = build_recording(b"".join(map(encode_record, readings_arriving(arrivals_s))))
    times_s = [
        s.start_s + np.arange(63, s.samples_uv.shape[1], 64) / s.sample_rate_hz for s in recording.segments
    ]
    return origin_s + np.concatenate(times_s), len(recording.segments)


@pytest.mark.parametrize(
    ("rate_hz", "wander_hz"), [(255.96, 0), (256.04, 0), (256.4, 0), (257, 0), (256, 0.04)]
)
def test_times_stay_within_100_ms_over_three_hours(rate_hz, wander_hz):
    n_readings = 3 * 3600 * 4
    taken_s = START_S + np.cumsum(64 / (rate_hz + wander_hz * np.sin(np.linspace(0, 7, n_readings))))
    times_s, n_segments = final_times_s(through_a_radio(taken_s))
    assert np.abs(times_s - taken_s).max() < (0.1 if wander_hz else 0.02)
    assert n_segments == 1 or wander_hz


def test_loss_that_no_counter_shows_becomes_a_gap():
    taken_s = START_S + np.arange(2400) / 4
    taken_s[700:] += 0.3
    taken_s[1500:] += 1.5
    times_s, n_segments = final_times_s(through_a_radio(taken_s))
    assert n_segments == 3
    assert np.quantile(np.abs(times_s - taken_s), 0.998) < 0.05


def test_steady_unseen_loss_does_not_add_up():
    taken_s = START_S + np.arange(2400) / 4 * 1.02
    assert np.abs(final_times_s(taken_s)[0] - taken_s).max() < 0.1


def test_samples_sent_faster_than_real_time_keep_their_rate():
    (segment,) = recording_of(readings_arriving(START_S + np.arange(400) / 40)).segments
    assert segment.sample_rate_hz == 256


def test_the_steady_clock_follows_sleep_but_never_goes_back(monkeypatch):
    monkeypatch.setattr(clock, "time", system := type("System", (), {})())
    system.monotonic = iter([0, 1, 2, 3]).__next__
    monkeypatch.setattr(clock, "now_s", iter([100, 101, 500, 400]).__next__)
    steady = clock.SteadyClock()
    assert [steady.now_s() for _ in range(3)] == pytest.approx([101, 500, 501], abs=0.001)


def test_live_times_rise_and_stay_close_while_memory_stays_flat():
    taken_s = START_S + np.arange(1, 6001) * 64 / 256.4
    assembler, starts_s, sizes = Assembler(), [], []
    for n, reading in enumerate(readings_arriving(through_a_radio(taken_s))):
        starts_s += [samples.start_s for samples in assembler.feed([reading], 0).samples]
        if n in (1600, 6000):
            sizes.append(size_of(assembler))
    assert np.abs(assembler.origin_s + np.array(starts_s) + 63 / 256.4 - taken_s).max() < 0.1
    assert np.diff(starts_s).min() > 63 / 256.4
    assert sizes[1] < 1.1 * sizes[0] < 100_000


def size_of(thing):
    """The bytes that it holds, through every object but classes."""
    found, waiting = {}, [thing]
    while waiting:
        if id(item := waiting.pop()) not in found and not isinstance(item, type):
            found[id(item)] = item
            waiting += gc.get_referents(item)
    return sum(map(sys.getsizeof, found.values()))


def test_live_blocks_equal_those_cut_from_the_final_recording():
    lost = {30, 31, *range(100, 110)}
    readings = decoded(packets_of(250, tamper=lambda n, sent: [] if n in lost else sent))
    live = Assembler().feed(readings, 0).blocks
    final = list(cut_blocks(recording_of(readings), block_s=1))
    assert len(live) == len(final) == 10
    for early, late in zip(live, final, strict=True):
        np.testing.assert_array_equal(early.samples_uv, late.samples_uv)
        assert early.starts_s == pytest.approx(late.starts_s, abs=1e-4)
        assert early.rotation_dps == pytest.approx(late.rotation_dps) == 7.4768


def test_a_reading_of_many_seconds_gives_a_block_for_each():
    eeg = Eeg(0, START_S, ramp_uv(0, 256 * 10 + 5).astype(np.float32))
    blocks = Assembler().feed([STREAM, eeg], 0).blocks
    np.testing.assert_array_equal(
        np.hstack([block.samples_uv[:, 256:] for block in blocks]), ramp_uv(0, 2560)
    )


def test_streaming_is_said_only_while_samples_arrive():
    assembler = Assembler()
    assembler.feed([Link(START_S, State.CONNECTED, "Muse-4F1C"), STREAM, Battery(9)], now_s=0)
    assert assembler.status(0).state == "connected"
    assembler.feed([Eeg(0, START_S, QUIET_UV + 5)], now_s=1)
    status = assembler.status(1.5)
    assert (status.state, status.detail, status.battery_percent) == ("streaming", "Muse-4F1C", 9)
    assert status.trace_uv.shape == (4, 128)
    assert np.all(status.trace_uv[:, -16:] == 5)
    assert "charge" in status.advice[0]
    assert assembler.status(5).state == "connected"
    assert np.isnan(assembler.status(5).trace_uv).all()
    assembler.feed([Link(START_S, State.LOST)], now_s=1.6)
    assert assembler.status(1.6).state == "lost"


def test_loss_is_counted_exactly_and_brings_the_advice_of_a_dongle():
    assembler = Assembler()
    assembler.feed(decoded(packets_of(200, tamper=lambda n, sent: [] if n % 50 == 20 else sent)), 0)
    assert assembler.status(0).loss_fraction == pytest.approx(0.02)
    assert "dongle" in assembler.status(0).advice[0]


def test_markers_line_up_with_the_first_samples_unix_time():
    recording, origin_s = build_recording(journal_of([*decoded(packets_of(100)), Marker(START_S + 2.5, "1")]))
    assert origin_s == pytest.approx(START_S, abs=1e-4)
    assert recording.markers[0].time_s == pytest.approx(2.5, abs=1e-4)


READINGS = decoded(packets_of(60))
JOURNAL = journal_of(READINGS)


@given(size=st.integers(0, len(JOURNAL)))
def test_a_journal_torn_anywhere_is_continued_with_nothing_lost_or_doubled(size):
    """The source is played again from its start, as after a crash."""
    continued = JOURNAL[:size] + Assembler(Tally.of(JOURNAL[:size]), fed_again=True).feed(READINGS, 0).records
    recording, _ = build_recording(continued)
    (segment,) = recording.segments
    np.testing.assert_array_equal(segment.samples_uv, samples_of(READINGS))
    assert recording.duration_s == pytest.approx(720 / 256, abs=1e-4)
    assert len(recording.motion.times_s) == len(recording_of(READINGS).motion.times_s)


def test_the_time_that_a_crash_took_is_a_gap():
    torn = JOURNAL[:-700]
    assembled = Assembler(Tally.of(torn)).feed(decoded(packets_of(60, START_S + 30)), 0)
    assert assembled.blocks[0].starts_s == pytest.approx([30], abs=1e-4)
    assert build_recording(torn + assembled.records)[0].segments[1].start_s == pytest.approx(30, abs=1e-4)


@given(place=st.integers(200, len(JOURNAL) - 1))
def test_a_damaged_byte_costs_one_record_and_gives_no_wrong_value(place):
    damaged = bytearray(JOURNAL)
    damaged[place] ^= 0x10
    recording, origin_s = build_recording(bytes(damaged))
    assert sum(segment.samples_uv.shape[1] for segment in recording.segments) >= 720 - 72
    for segment in recording.segments:
        first = round((origin_s + segment.start_s - START_S) * 256)
        np.testing.assert_array_equal(segment.samples_uv, ramp_uv(first, segment.samples_uv.shape[1]))


def test_an_empty_journal_is_refused():
    with pytest.raises(InputError, match="No EEG arrived"):
        build_recording(b"")


def test_a_recording_ends_at_the_limit():
    with pytest.raises(LimitError, match="24 hours"):
        Assembler().feed(
            [STREAM, Eeg(0, START_S, QUIET_UV), STREAM, Eeg(0, START_S + 25 * 3600, QUIET_UV)], 0
        )
