"""The rate of a table of samples that has no time column."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mindframes_ingest.formats.scale import find_scale
from mindframes_ingest.formats.stored import FormatError, Stored, check_gaps

_SPECTRUM_SAMPLES = 256


def without_clock(stored: Stored, pieces: NDArray[np.float64]) -> Stored:
    """Give the samples their headband's rate. The signal breaks off wherever `pieces` changes."""
    conversion = find_scale(stored.samples_uv)
    scale = conversion.scale if conversion.is_raw else None
    # Every Muse since 2016 samples at 256 Hz. Processed values on an offset may be from the 2014 model.
    if not _are_consecutive(stored.samples_uv) or (scale is None and conversion.has_offset):
        raise FormatError(
            "has no time column, and its values do not show their rate; "
            "add a column named timestamps with each sample's time in seconds"
        )
    rate_hz = scale.rate_hz if scale else 256
    basis = "from the converter's step" if scale else "assumed"
    rows = (np.flatnonzero(np.diff(np.nan_to_num(pieces))) + 1).tolist()
    check_gaps(len(rows))
    return replace(
        stored,
        source=f"CSV without a clock ({rate_hz} Hz {basis})",
        rate_hz=rate_hz,
        breaks=tuple((row, row / rate_hz) for row in rows),
    )


def _are_consecutive(samples_uv: NDArray[np.float32]) -> bool:
    """Raw EEG has far more power in its slow waves than in its fastest. A sample a second has not."""
    n_windows = min(samples_uv.shape[1] // _SPECTRUM_SAMPLES, 400)
    if not n_windows:
        return False
    windows = samples_uv[:, : n_windows * _SPECTRUM_SAMPLES].reshape(len(samples_uv), n_windows, -1)
    windows = np.nan_to_num(windows - windows.mean(axis=2, keepdims=True)) * np.hanning(_SPECTRUM_SAMPLES)
    power = np.median(np.abs(np.fft.rfft(windows)) ** 2, axis=1)
    return bool(np.any(np.median(power[:, 2:14], axis=1) > 4 * np.median(power[:, 96:], axis=1)))
