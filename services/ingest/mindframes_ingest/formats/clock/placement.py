"""From the time stamps in a file to the place of each sample.

A sample's *lateness* is its stamp less its index times the period. Delivery can only add to it, and
only for a while, so what counts is the *floor*: the least lateness from each sample on. The floor steps
up where samples were lost, and nowhere else.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from mindframes_ingest.formats.clock.rates import (
    PACKET_SAMPLES,
    is_exact,
    is_whole_seconds,
    nominal_rate_hz,
    rough_rate_hz,
)
from mindframes_ingest.formats.stored import FormatError, check_gaps
from mindframes_shared.domain.eeg.recording import MAX_HOLE_S
from mindframes_shared.domain.limits import MAX_RECORDING_S

Times = NDArray[np.float64]

SET_BACK_S = 2.0  # jitter never steps back this far; a clock that was set does
_DRIFT = 1e-3  # the floor is tilted by this much, so that a rate a little off cannot hide a step
_WINDOWS = (12, 48, 192, 768)  # samples
_MAX_BEND_S = 0.25
_OWN_RATE_S = 30  # a run this long measures its own rate better than its neighbours do


@dataclass(frozen=True)
class Run:
    """Rows `first` up to `stop` of the file, which make one segment."""

    first: int
    stop: int
    start_s: float  # on the file's clock
    rate_hz: float
    slots: NDArray[np.int32] | None = None  # each row's place in the segment; None if there are no holes
    is_set_back: bool = False  # the clock went back just before it

    @property
    def n_slots(self) -> int:
        return self.stop - self.first if self.slots is None else int(self.slots[-1]) + 1


@dataclass(frozen=True)
class _Jitter:
    """What a clock can show."""

    window: int  # samples needed to find the floor
    least_loss_s: float  # a smaller step is noise
    sure_loss_s: float  # a larger step needs no window after it to be believed
    loss_unit: int  # samples go missing in multiples of this


def fit_clock(times_s: Times) -> tuple[list[Run], float]:
    """The runs of a file's rows, in order, and the nominal rate."""
    times_s, restarts = _undo_clock_changes(times_s)
    jitter, rate_hz = _measure_jitter(times_s, rough_rate_hz(times_s))
    lost = _find_losses(times_s, rate_hz, jitter)
    cuts = {row for row, count in lost.items() if count > MAX_HOLE_S * rate_hz}
    lost_before = np.zeros(len(times_s), np.int32)
    holes = list(lost.keys() - cuts)
    lost_before[holes] = [lost[row] for row in holes]
    cuts |= {0, *restarts, len(times_s)}
    check_gaps(len(cuts) - 2)
    for first, stop in pairwise(sorted(cuts)):
        bends = _find_bends(times_s[first:stop], _slots(lost_before[first:stop]), rate_hz)
        cuts.update(first + row for row in bends)
    edges = list(pairwise(sorted(cuts)))
    slots = [_slots(lost_before[first:stop]) for first, stop in edges]
    stamps = [times_s[first:stop] for first, stop in edges]
    fits = [_fit_rate(*run, rate_hz, jitter.window) for run in zip(stamps, slots, strict=True)]

    shared_hz, error_hz = _shared_rate(fits)
    nominal_hz = nominal_rate_hz(shared_hz, error_hz, exact=jitter.loss_unit == 1)
    if error_hz > 0.1 and abs(shared_hz - nominal_hz) < 2 * error_hz:
        shared_hz = nominal_hz
    runs = []
    for (first, stop), run_s, places, (own_hz, _) in zip(edges, stamps, slots, fits, strict=True):
        true_hz = own_hz if len(places) > _OWN_RATE_S * rate_hz else shared_hz
        stride = 1 + 2 * (len(places) // 20_000)
        start_s = float(np.median(run_s[::stride] - places[::stride] / true_hz))
        has_holes = places[-1] >= len(places)
        runs.append(Run(first, stop, start_s, true_hz, places if has_holes else None, first in restarts))
    return runs, nominal_hz


def _undo_clock_changes(times_s: Times) -> tuple[Times, set[int]]:
    """Fill in missing and stray stamps, and carry on from where a clock was set back."""
    steps_s = np.diff(times_s)
    impossible = set((np.flatnonzero((steps_s < -SET_BACK_S) | (steps_s > MAX_RECORDING_S)) + 1).tolist())
    if impossible:
        times_s = times_s.copy()
        jumps = np.flatnonzero(np.abs(steps_s) > SET_BACK_S) + 1
        for first, stop in pairwise([0, *jumps.tolist(), len(times_s)]):
            if stop - first <= PACKET_SAMPLES and impossible & {first, stop}:
                times_s[first:stop] = np.nan
    known = np.isfinite(times_s)
    if not known.all():
        if known.sum() < 2:
            raise FormatError("has no readable times; export it again with its time column")
        times_s = np.interp(np.arange(len(times_s)), np.flatnonzero(known), times_s[known])
    if not impossible and known.all():
        return times_s, set()
    steps_s = np.diff(times_s, prepend=times_s[0])
    set_back = steps_s < -SET_BACK_S
    return times_s - np.cumsum(np.where(set_back, steps_s, 0)), set(np.flatnonzero(set_back).tolist())


def _measure_jitter(times_s: Times, rate_hz: float) -> tuple[_Jitter, float]:
    """How well this clock shows loss, and the rate again, now that loss does not count."""
    if is_whole_seconds(times_s):
        return _Jitter(round(2 * rate_hz), 0.75, 1.5, PACKET_SAMPLES), rate_hz
    if is_exact(times_s):
        return _Jitter(1, 0.6 / rate_hz, 0.6 / rate_hz, 1), rate_hz
    packet_s = PACKET_SAMPLES / rate_hz
    lateness_s = times_s - np.arange(len(times_s)) / rate_hz
    for window in [size for size in _WINDOWS if size == _WINDOWS[0] or 4 * size <= len(times_s)]:
        changes_s = np.diff(_minima(lateness_s, window))
        # Loss only ever raises the floor, so its falls measure the noise.
        noise_s = max(0.0, -float(np.quantile(changes_s, 0.03)))
        if noise_s < packet_s / 4:
            break
    steady = np.abs(changes_s) < packet_s / 2
    if steady.mean() < 0.15:
        steady = np.abs(changes_s - np.quantile(changes_s, 0.5, method="lower")) < packet_s / 2
    rate_hz = 1 / (1 / rate_hz + float(changes_s[steady].mean()) / window)
    least_loss_s = max(0.65 * packet_s, min(2.5 * noise_s, 0.25))
    return _Jitter(window, least_loss_s, 0.25, PACKET_SAMPLES), rate_hz


def _find_losses(times_s: Times, rate_hz: float, jitter: _Jitter) -> dict[int, int]:
    """How many samples are missing before each row that follows a loss."""
    if jitter.loss_unit == 1:
        steps = np.diff(times_s)
        rows = np.flatnonzero(steps > 1 / rate_hz + jitter.least_loss_s)
        return dict(zip((rows + 1).tolist(), map(round, steps[rows] * rate_hz - 1), strict=True))
    tilted_s = times_s - np.arange(len(times_s)) * ((1 - _DRIFT) / rate_hz)
    floor_s = np.minimum.accumulate(tilted_s[::-1])[::-1]
    rises_s = np.diff(floor_s, prepend=floor_s[0])
    # Just before a loss or the end, the floor rests on few samples and climbs in small steps.
    # So within one window only the largest step counts, and it is given the whole climb.
    claimed = np.zeros(len(times_s), bool)
    claimed[-jitter.window :] = True
    candidates = np.flatnonzero(rises_s > jitter.least_loss_s / 3)
    peaks = []
    for row in candidates[np.argsort(-rises_s[candidates])].tolist():
        if not claimed[row] or rises_s[row] > jitter.sure_loss_s:
            claimed[max(row - jitter.window + 1, 0) : row + jitter.window] = True
            peaks.append(row)
    lost = {}
    peaks.sort()
    settled = 0
    for row, following in pairwise([*peaks, len(times_s) - jitter.window]):
        before = max(settled, row - 2 * jitter.window)
        after = max(row, min(row + jitter.window - 1, following - jitter.window))
        climb_s = floor_s[after] - floor_s[before]
        if climb_s > jitter.least_loss_s:
            lost[row] = round(climb_s * rate_hz / jitter.loss_unit) * jitter.loss_unit
            settled = after
    return lost


def _find_bends(times_s: Times, slots: NDArray[np.int32], rate_hz: float) -> list[int]:
    """Rows at which to split a run that no one rate fits.

    Loss too fine to place, such as single samples over Wi-Fi, slows the rate for as long as it lasts.
    """
    window = int(_OWN_RATE_S * rate_hz) + 1
    floor_s = _minima(times_s - slots / rate_hz, window)
    bends, pending = [], [(0, len(floor_s) - 1)]
    while pending:
        first, last = pending.pop()
        if last - first > 1:
            chord_s = np.linspace(floor_s[first], floor_s[last], last - first + 1)
            misses_s = np.abs(floor_s[first : last + 1] - chord_s)
            if misses_s.max() > _MAX_BEND_S:
                bend = first + int(misses_s.argmax())
                bends.append(bend * window)
                pending += [(first, bend), (bend, last)]
    return bends


def _slots(lost_before: NDArray[np.int32]) -> NDArray[np.int32]:
    return np.cumsum(lost_before + 1, dtype=np.int32) - np.int32(lost_before[0] + 1)


def _fit_rate(times_s: Times, slots: NDArray[np.int32], rate_hz: float, window: int) -> tuple[float, float]:
    """One run's rate and its likely error, from a line through the least late sample of each window."""
    window = max(window, len(slots) // 2000)
    lateness_s = _minima(times_s - times_s[0] - slots / rate_hz, window)
    if len(lateness_s) < 4:
        return rate_hz, np.inf
    at_s = slots[window // 2 :: window][: len(lateness_s)] / rate_hz
    line = np.polyfit(at_s, lateness_s, 1)
    misses_s = np.abs(lateness_s - np.polyval(line, at_s))
    on_time = misses_s <= 4 * np.median(misses_s) + 1e-6
    slope = np.polyfit(at_s[on_time], lateness_s[on_time], 1)[0]
    spread_s = 4 * float(np.median(misses_s))
    return rate_hz / (1 + float(slope)), rate_hz * spread_s / float(at_s[-1])


def _shared_rate(fits: list[tuple[float, float]]) -> tuple[float, float]:
    """The median fit, counting precise fits for more. One badly stamped run cannot move it."""
    fits = sorted(fits)
    weights = np.cumsum([1 / (min(error_hz, 100) + 0.05) for _, error_hz in fits])
    return fits[int(np.searchsorted(weights, weights[-1] / 2))]


def _minima(values: Times, window: int) -> Times:
    minima: Times = values[: len(values) // window * window].reshape(-1, window).min(axis=1)
    return minima
