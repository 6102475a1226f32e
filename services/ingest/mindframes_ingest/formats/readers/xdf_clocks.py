"""Bringing the other streams of an XDF file to the clock of its EEG."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]
# As pyxdf gives it, with `chunks`: the place in the file, first stamp and last stamp of each chunk.
Stream = dict[str, Any]

_MAX_WRITING_DELAY_S = 5.0  # LabRecorder writes what each stream has sent twice a second


def stamped_in_seconds(stream: Stream) -> Stream:
    """LSL takes any number as a stamp, and some programs give it milliseconds. The stated rate shows that."""
    stamps, rate_hz = stream["time_stamps"], float(stream["info"]["nominal_srate"][0])
    steps = np.diff(stamps[:: max(round(rate_hz), 1)][:100])  # over a second each
    if rate_hz < 1 or not len(steps) or not 500 < np.median(steps) < 2000:
        return stream
    return stream | {"time_stamps": stamps / 1000, "chunks": np.array(stream["chunks"]) / (1, 1000, 1000)}


def on_eeg_clock(stream: Stream, eeg: Stream) -> tuple[Times, bool]:
    """The stream's times, and whether they are only as good as the order in which the file was written.

    LabRecorder measures each clock's offset, but a program that stamps with Unix time makes that void.
    """
    stamps_s: Times = stream["time_stamps"]
    on_recorder_s = stamps_s + _offsets_s(stream, stamps_s)
    synced_s = on_recorder_s - _offsets_s(eeg, on_recorder_s - _offsets_s(eeg, on_recorder_s))
    as_stamped = share_inside(stamps_s, eeg) > share_inside(synced_s, eeg) + 0.25
    times_s = stamps_s if as_stamped else synced_s
    by_order_s = _offset_by_order_s(stream, eeg)
    if by_order_s is None or abs(stamps_s[0] + by_order_s - times_s[0]) < 4 * _MAX_WRITING_DELAY_S:
        return times_s, False
    return (times_s, False) if share_inside(times_s, eeg) > 0.9 else (stamps_s + by_order_s, True)


def share_inside(times_s: Times, stream: Stream) -> float:
    return float(np.mean((times_s >= stream["time_stamps"][0]) & (times_s <= stream["time_stamps"][-1])))


def _offsets_s(stream: Stream, times_s: Times) -> Times:
    if not len(stream["clock_times"]):
        return np.zeros_like(times_s)
    return np.interp(times_s, stream["clock_times"], stream["clock_values"])


def _offset_by_order_s(stream: Stream, eeg: Stream) -> float | None:
    """A chunk holds what came at about the same time as the EEG that was written just before it."""
    own, others = np.array(stream["chunks"]), np.array(eeg["chunks"])
    following = np.searchsorted(others[:, 0], own[:, 0])
    is_between = (following > 0) & (following < len(others))
    own, before, after = own[is_between], others[following[is_between] - 1], others[following[is_between]]
    is_close = np.abs(after[:, 2] - before[:, 1]) < _MAX_WRITING_DELAY_S
    offsets_s = (before[:, 1:].mean(axis=1) - own[:, 1:].mean(axis=1))[is_close]
    if not len(offsets_s) or np.ptp(np.quantile(offsets_s, [0.1, 0.9])) > _MAX_WRITING_DELAY_S / 2:
        return None
    return float(np.median(offsets_s))
