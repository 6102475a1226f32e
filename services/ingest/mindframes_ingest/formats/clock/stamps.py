"""The kinds of time stamp that need work before they are seconds on a steady clock."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mindframes_ingest.formats.clock.rates import PACKET_SAMPLES, clock_unit_s, in_seconds, rough_rate_hz
from mindframes_ingest.formats.stored import FormatError

ClockKind = Literal["number", "iso", "text"]

_TIME_OF_DAY = re.compile(r"(?:(\d+):)?(\d+):(\d\d)(?:[.,:](\d+))?(?:\s*([ap])\.?m)?", re.IGNORECASE)
_HOUR_S, _DAY_S = 3600, 86400
_ROUNDING_S = 0.0012  # of stamps in whole milliseconds
_COUNTER_SIZES = (2**16, 2**24, 2**32)


def keeps_time(cells: Sequence[str]) -> bool:
    """Whether a column's first cells rise as a headband's clock does, whatever the column is called."""
    try:
        stamps = np.array(
            [float(cell.replace(",", ".")) for cell in cells] if ":" not in cells[0] else clock_times_s(cells)
        )
    except (IndexError, ValueError, FormatError):
        return False
    if len(stamps) <= 12 * PACKET_SAMPLES or not np.isfinite(stamps).all():
        return False
    # The steps within a packet may be 0, and one step may be a gap.
    periods = np.diff(stamps[:: 2 * PACKET_SAMPLES]) / (2 * PACKET_SAMPLES)
    period = float(np.median(periods))
    is_steady = periods.min() >= 0 and np.mean(np.abs(periods - period) < period / 2) > 0.7
    return bool(is_steady) and clock_unit_s(period) is not None


def real_times_s(clocks: Sequence[tuple[NDArray[np.float64], ClockKind]]) -> NDArray[np.float64] | None:
    """In seconds, the first clock that gives a headband's rate and was not worked out from the row number.

    Failing that, the first that gives the rate, or just the first. A row number itself is no clock.
    """
    found = [_in_seconds(stamps, kind) for stamps, kind in clocks if not _is_row_number(stamps)]
    return min(found, key=_doubt) if len(found) > 1 else found[0] if found else None


def _is_row_number(stamps: NDArray[np.float64]) -> bool:
    return (
        stamps[-1] - stamps[0] == len(stamps) - 1
        and stamps[0] in (0, 1)
        and bool(np.all(np.diff(stamps) == 1))
    )


def _in_seconds(stamps: NDArray[np.float64], kind: ClockKind) -> NDArray[np.float64]:
    stamps[np.abs(stamps) > 1e19] = np.nan  # past Unix time in nanoseconds
    if kind == "number":
        return in_seconds(_unwrap_counter(stamps))
    return _unwrap_local_time(stamps, dated=kind == "iso")


def _unwrap_counter(stamps: NDArray[np.float64]) -> NDArray[np.float64]:
    """A microcontroller's clock overflows: in 32 bits of microseconds, every 72 minutes."""
    highest = np.fmax.reduce(stamps)
    size = next((size for size in _COUNTER_SIZES if 0.99 * size < highest < size), None)
    if size is None:
        return stamps
    unwrapped: NDArray[np.float64] = stamps + size * np.cumsum(np.diff(stamps, prepend=0) < -0.99 * size)
    return unwrapped


def _doubt(times_s: NDArray[np.float64]) -> int:
    """0 for a real clock, 1 for one that is the row number over a whole rate, and 2 for a useless one."""
    rows = np.flatnonzero(np.isfinite(times_s))
    try:
        rate_hz = rough_rate_hz(times_s[rows])
    except FormatError:
        return 2
    if len(rows) < 0.9 * len(times_s):
        return 2
    rows = rows[:: 1 + len(rows) // 5000]
    span_s = times_s[rows[-1]] - times_s[rows[0]]
    whole_hz = max(round((rows[-1] - rows[0]) / span_s), 1) if span_s > 0 else rate_hz
    return int(np.ptp(times_s[rows] - rows / whole_hz) < _ROUNDING_S)


def clock_times_s(texts: Sequence[str]) -> NDArray[np.float64]:
    """Seconds since midnight, or since the hour for `19:19.6`; NaN where there is no time.

    The date is passed over, so the order of day and month cannot be mistaken.
    """
    times_s = np.full(len(texts), np.nan)
    for number, text in enumerate(texts):
        if match := _TIME_OF_DAY.search(text):
            hours, minutes, seconds, fraction, half = match.groups()
            if hours is None and fraction is None and match.start() > 0:
                raise FormatError(
                    f"has times without seconds ({text}), as after a spreadsheet; use the original file"
                )
            hour = int(hours or 0) if half is None else int(hours or 0) % 12 + 12 * (half in "pP")
            times_s[number] = hour * _HOUR_S + int(minutes) * 60 + float(f"{seconds}.{fraction or 0}")
    return times_s


def _unwrap_local_time(times_s: NDArray[np.float64], *, dated: bool) -> NDArray[np.float64]:
    """Carry on past midnight, the full hour of a clock without hours, and a change of daylight saving."""
    steps_s = np.diff(times_s)
    rows = np.flatnonzero(np.abs(steps_s) > _HOUR_S / 2)
    shifts_s = np.zeros(len(rows))
    turn_s = _HOUR_S if not dated and np.fmax.reduce(times_s) < _HOUR_S else _DAY_S
    for number, row in enumerate(rows):
        on_the_hour = min(times_s[row] % _HOUR_S, -times_s[row] % _HOUR_S) <= 1
        if abs(abs(steps_s[row]) - _HOUR_S) <= 1.5 and on_the_hour:
            shifts_s[number] = -np.sign(steps_s[row]) * _HOUR_S
        elif steps_s[row] < -turn_s / 2 and not dated:
            shifts_s[number] = turn_s
    if not shifts_s.any():
        return times_s
    lengths = np.diff(rows + 1, prepend=0, append=len(times_s))
    unwrapped_s: NDArray[np.float64] = times_s + np.repeat(np.cumsum([0, *shifts_s]), lengths)
    return unwrapped_s


def stamp_by_packet(times_s: NDArray[np.float64], counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """BrainFlow spreads a packet's samples over the time since the one before, which smears a loss."""
    lasts = np.flatnonzero(np.diff(counts, append=np.inf))
    sizes = np.diff(lasts, prepend=-1)
    if np.median(sizes) != PACKET_SAMPLES:
        return times_s
    last_of_row = np.repeat(lasts, sizes)
    stamps_s: NDArray[np.float64] = times_s[last_of_row] - (last_of_row - np.arange(len(times_s))) / 256
    return stamps_s
