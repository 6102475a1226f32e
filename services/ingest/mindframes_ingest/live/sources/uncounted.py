"""Samples that another program forwards, with no counter and on a scale that it does not name."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mindframes_ingest.formats.scale import convert
from mindframes_ingest.live.muse.batching import EegBatcher, Emit
from mindframes_ingest.live.sources.readings import Stream
from mindframes_shared.domain.eeg.recording import ELECTRODES

# After this long without samples, they are counted afresh. The clock finds shorter gaps by itself.
SILENCE_S = 2.0
_SAMPLES_TO_TELL_SCALE = 256


class UncountedEeg:
    def __init__(
        self, source: str, emit: Emit, rate_hz: float | None = None, channels: tuple[str, ...] = ELECTRODES
    ) -> None:
        """Without `rate_hz`, the rate is that of the headbands which have the scale."""
        self._source, self._emit, self._rate_hz, self._channels = source, emit, rate_hz, channels
        self._held: list[tuple[Sequence[float], float]] = []
        self._batcher: EegBatcher[Sequence[float]] | None = None
        self._index = 0
        self._last_arrival_s = 0.0

    def add(self, values: Sequence[float], arrival_s: float) -> None:
        """One value for each of `ELECTRODES`."""
        if arrival_s - self._last_arrival_s > SILENCE_S:
            self.end_stream()
        self._last_arrival_s = arrival_s
        if self._batcher:
            self._batcher.add(self._index, 1, values, arrival_s)
            self._index += 1
        elif any(abs(value) > 0 for value in values):  # zeros and NaN tell nothing of the scale
            self._held.append((values, arrival_s))
            if len(self._held) == _SAMPLES_TO_TELL_SCALE:
                self._start_stream()

    def end_stream(self) -> None:
        if self._held:
            self._start_stream()
        if self._batcher:
            self._batcher.flush()
        self._batcher = None

    def _start_stream(self) -> None:
        held, self._held = self._held, []
        first = _to_array([values for values, _ in held])
        scale = convert(first.copy())
        centre = np.float32(0 if np.any(first < 0) else scale.centre_uv)
        in_volts = not np.any(np.abs(first) >= 0.01)
        gain = np.float32(scale.gain * (1e6 if in_volts else 1))
        stream = Stream(self._source, self._rate_hz or float(scale.rate_hz), scale.name, self._channels)
        self._emit(stream)
        self._batcher = EegBatcher(
            stream.sample_rate_hz, lambda rows: (_to_array(rows) - centre) * gain, self._emit
        )
        for index, (values, arrival_s) in enumerate(held):
            self._batcher.add(index, 1, values, arrival_s)
        self._index = len(held)


def _to_array(rows: list[Sequence[float]]) -> NDArray[np.float32]:
    values = np.array(rows, np.float64).T
    return np.where(np.abs(values) < 1e6, values, np.nan).astype(np.float32)
