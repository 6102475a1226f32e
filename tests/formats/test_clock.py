"""Made-up clocks with known loss, lateness and drift."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mindframes_ingest.formats.clock.placement import fit_clock
from mindframes_ingest.formats.stored import FormatError


def arrivals_s(n_packets, jitter_s, rate_hz=256.03, seed=0):
    """Each packet's twelve samples stamped together, when it arrived."""
    due_s = np.arange(1, n_packets + 1) * 12 / rate_hz + np.random.default_rng(seed).uniform(
        0, jitter_s, n_packets
    )
    return np.repeat(np.maximum.accumulate(due_s), 12)


def fitted_s(runs):
    """The time given to each row, from the first."""
    places = [np.arange(run.n_slots) if run.slots is None else run.slots for run in runs]
    return (
        np.concatenate([run.start_s + slots / run.rate_hz for run, slots in zip(runs, places, strict=True)])
        - runs[0].start_s
    )


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sets(st.integers(10, 990), max_size=20),
    st.sampled_from([0, 0.005]),
    st.sampled_from([220, 255.96, 256.04, 257]),
)
def test_lost_packets_are_found_where_they_were(lost, jitter_s, rate_hz):
    kept = np.flatnonzero(~np.isin(np.arange(12_000) // 12, list(lost)))
    stamps_s = arrivals_s(1000, jitter_s, rate_hz) if jitter_s else np.arange(12_000) / rate_hz
    runs, nominal_hz = fit_clock(stamps_s[kept].round(3))
    assert nominal_hz == round(rate_hz)
    assert fitted_s(runs) == pytest.approx(kept / rate_hz, abs=0.008)


@pytest.mark.parametrize("jitter_s", [0.005, 0.03, 0.06, 0.14])
def test_an_hour_of_jitter_is_no_loss(jitter_s):
    (run,), nominal_hz = fit_clock(arrivals_s(76_800, jitter_s))
    assert run.slots is None
    assert (run.rate_hz, nominal_hz) == (pytest.approx(256.03, abs=0.001), 256)


@pytest.mark.parametrize("stall_s", [0.3, 1.4, 20])
def test_a_stall_that_catches_up_is_no_loss(stall_s):
    stamps_s = arrivals_s(6000, 0.03)
    stamps_s[30_000:] = np.maximum(stamps_s[30_000:], stamps_s[30_000] + stall_s + np.arange(42_000) / 1000)
    (run,), _ = fit_clock(stamps_s)
    assert run.slots is None
    assert run.rate_hz == pytest.approx(256.03, abs=0.02)


@pytest.mark.parametrize(("n_lost", "n_runs"), [(1, 1), (25, 1), (26, 2), (256_000, 2)])
def test_a_hole_over_a_tenth_of_a_second_starts_a_segment(n_lost, n_runs):
    slots = np.r_[:2000, 2000 + n_lost : 4000 + n_lost]
    runs, _ = fit_clock(slots / 256)
    assert len(runs) == n_runs
    assert fitted_s(runs) == pytest.approx(slots / 256, abs=1e-6)


def test_whole_second_stamps_show_a_long_gap():
    slots = np.r_[:5000, 7560:12_000]
    runs, nominal_hz = fit_clock(np.floor(1.7e9 + 0.4 + slots / 256))
    assert (nominal_hz, [run.first for run in runs]) == (256, [0, 5000])
    assert fitted_s(runs) == pytest.approx(slots / 256, abs=0.1)


def test_loss_too_fine_to_place_does_not_move_the_rest_of_the_hour():
    """As over Wi-Fi: single samples go missing, in the first half only."""
    slots = np.arange(921_600)
    kept = slots[(np.random.default_rng(0).random(len(slots)) > 0.005) | (slots > 460_000)]
    runs, nominal_hz = fit_clock(arrivals_s(76_800, 0.03)[kept])
    assert nominal_hz == 256
    assert np.abs(fitted_s(runs) - kept / 256.03).max() < 0.4  # one straight line is 4.5 s out


@pytest.mark.parametrize("stray_s", [0.0, np.nan, 4e9])
@pytest.mark.parametrize("row", [0, 1, 1500, 2999])
def test_one_stray_stamp_changes_nothing(stray_s, row):
    stamps_s = 1.7e9 + np.arange(3000) / 256
    stamps_s[row] = stray_s
    runs, _ = fit_clock(stamps_s)
    assert fitted_s(runs) == pytest.approx(np.arange(3000) / 256, abs=0.005)


def test_a_clock_that_is_set_back_loses_no_samples_and_keeps_their_order():
    runs, _ = fit_clock(np.r_[:3000, -5000:-2000] / 256)
    assert fitted_s(runs) == pytest.approx(np.arange(6000) / 256, abs=0.005)


@pytest.mark.parametrize("rate_hz", [128, 250, 500, 512])
def test_a_resampled_file_keeps_its_rate(rate_hz):
    assert fit_clock((np.arange(10_000) / rate_hz).round(6))[1] == rate_hz


def test_a_clock_that_is_all_gaps_is_refused():
    rows = np.arange(600_000)
    with pytest.raises(FormatError, match="limit of 20,000 times"):
        fit_clock(rows / 256 + rows // 24)


def test_a_rate_that_no_headband_has_is_refused_unless_the_clock_is_exact():
    with pytest.raises(FormatError, match="too low or uneven"):
        fit_clock(arrivals_s(1000, 0.03, rate_hz=150))
