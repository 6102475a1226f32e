"""When each sample was taken: a steady clock to stamp arrivals, and lines fitted under those stamps.

A packet can be late but never early, so the true times are the floor of the arrival times. A line that rests
on that floor is untouched by bursts and stalls, which would pull a least-squares fit upwards.
"""

import time
from array import array
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from mindframes_shared.runtime.clock import now_s

Floats = NDArray[np.float64]

# No headband's clock is further off than this; 257 Hz for 256 is 0.4 %.
_MAX_DRIFT = 0.005
# Over a shorter time the jitter says more than the drift, so the nominal rate is the better guess.
_MIN_SPAN_S = 20.0
# Samples that fall this far behind at once, and never catch up, follow loss that no counter showed.
_STEP_S = 0.08
# Until they have stayed behind for this long, it may be a stall.
_CONFIRM_S = 2.0
# A line is cut in two where the floor bends this far from it, as when the headband's rate wanders.
_BEND_S = 0.04
_MAX_WANDER = 2e-4
_MAX_SLEW = 5e-4


class SteadyClock:
    """Unix time that never goes back.

    It follows the process's clock, which on a server is the shared one, forwards at once, as after sleep,
    and backwards only slowly. So it stays comparable with the player's times.
    """

    def __init__(self) -> None:
        self._unix_s, self._monotonic_s = now_s(), time.monotonic()

    def now_s(self) -> float:
        earlier_s, self._monotonic_s = self._monotonic_s, time.monotonic()
        self._unix_s = max(now_s(), self._unix_s + (self._monotonic_s - earlier_s) * (1 - _MAX_SLEW))
        return self._unix_s


@dataclass(frozen=True)
class Line:
    """The clock for the readings from position `first` up to the next line's."""

    first: int
    zero_s: float  # when the sample of index 0 was, or would have been, taken
    rate_hz: float

    def time_s(self, index: int) -> float:
        return self.zero_s + index / self.rate_hz


def fit_clock(indexes: Floats, arrivals_s: Floats, nominal_hz: float) -> list[Line]:
    """Lines in order, usually one, given the rising index of each reading's last sample and its arrival."""
    counted_s = indexes / nominal_hz
    lags_s = arrivals_s - counted_s
    rises_s = np.diff(_floor(counted_s, lags_s, _MAX_DRIFT)) - _MAX_DRIFT * np.diff(counted_s)
    steps = np.flatnonzero((rises_s > _STEP_S) & _confirmed(arrivals_s)[1:]) + 1
    pieces = list(pairwise([0, *steps.tolist(), len(indexes)]))[::-1]
    lines = []
    while pieces:
        first, end = pieces.pop()
        x_s, y_s = counted_s[first:end], lags_s[first:end]
        drift = _floor_slope(x_s, y_s) if x_s[-1] - x_s[0] >= _MIN_SPAN_S else 0.0
        if abs(drift) > _MAX_DRIFT:
            drift = 0.0
        zero_s = float(np.min(y_s - drift * x_s))
        bends_s = _floor(x_s, y_s - drift * x_s - zero_s, _MAX_WANDER)
        settled = _confirmed(arrivals_s[first:end])
        # Samples that were sent faster than they were taken have no clock to follow.
        hurried = y_s[0] - y_s[-1] > _MAX_DRIFT * (x_s[-1] - x_s[0])
        if np.max(bends_s, where=settled, initial=0) > _BEND_S and not hurried:
            middle = (first + end) // 2
            pieces += [(middle, end), (first, middle)]
        else:
            lines.append(Line(first, zero_s, nominal_hz / (1 + drift)))
    return lines


def spread_out(arrivals_s: Floats, spacing_s: float) -> Floats:
    """Rising times, at least `spacing_s` apart and none later than its arrival: a burst goes back in time."""
    return _floor(np.arange(len(arrivals_s), dtype=np.float64), arrivals_s, -spacing_s)


def _floor(x: Floats, y: Floats, max_fall: float) -> Floats:
    """The highest curve under `y` that never falls faster than `max_fall`. It has no bump for a stall."""
    return np.minimum.accumulate((y + max_fall * x)[::-1])[::-1] - max_fall * x


def _confirmed(arrivals_s: Floats) -> NDArray[np.bool_]:
    """Whether enough has come since. A silence shows nothing, so it counts only as a short wait."""
    listened_s = np.cumsum(np.clip(np.diff(arrivals_s, prepend=arrivals_s[0]), 0, _CONFIRM_S / 4))
    return np.asarray(listened_s <= listened_s[-1] - _CONFIRM_S)


def _floor_slope(x: Floats, y: Floats) -> float:
    """The slope of the lower convex hull halfway along: of all lines under the points, the closest to them.

    The line is rested on the right half and on the left half in turn, until neither end moves.
    """
    middle = len(x) // 2
    left, slope = 0, 0.0
    for _ in range(middle):
        right = middle + int(np.argmin((y[middle:] - y[left]) / (x[middle:] - x[left])))
        slopes = (y[right] - y[:middle]) / (x[right] - x[:middle])
        previous, left = left, int(np.argmax(slopes))
        slope = float(slopes[left])
        if left == previous:
            break
    return slope


class RunningClock:
    """The same fit while the samples still arrive, over the last few minutes of one stream."""

    _WINDOW = 1200  # readings: five minutes
    _REFIT_EVERY = 32  # and more often at first, when each reading tells more

    def __init__(self, nominal_hz: float) -> None:
        self._nominal_hz = nominal_hz
        self._points = array("d")  # index, arrival, index, arrival, ...
        self._count = 0
        self._line = Line(0, 0.0, nominal_hz)

    def add(self, last_index: int, arrival_s: float) -> Line:
        self._points.extend((last_index, arrival_s))
        if self._count.bit_count() <= 1 or self._count % self._REFIT_EVERY == 0:
            del self._points[: -2 * self._WINDOW]
            indexes, arrivals_s = np.array(self._points).reshape(-1, 2).T
            self._line = fit_clock(indexes, arrivals_s, self._nominal_hz)[-1]
        self._count += 1
        return self._line
