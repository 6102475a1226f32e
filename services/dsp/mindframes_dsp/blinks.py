"""Counting blinks: brief, large swings that the left and right electrodes of a pair share."""

import numpy as np
from numpy.typing import NDArray

from mindframes_dsp.filters import TRACE_RATE_HZ
from mindframes_shared.domain.eeg.features import EARS, FOREHEAD

MIN_BLINK_UV = 50
_LEFT, _RIGHT = np.transpose([EARS, FOREHEAD])
_APART = TRACE_RATE_HZ // 4  # trace points between blinks; this also passes over the wavelet's side lobes


def count_blinks(trace_uv: NDArray[np.float32], attached: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Blinks that peak within half a second of each second's start, so that each is seen whole, and once.

    A Muse's reference sits between the eyes, so blinks are often largest behind the ears, and negative.
    Either pair and either sign counts. An electrode whose partner is detached speaks for the pair.
    """
    trace_uv = trace_uv * attached[..., None]
    left_uv = np.where(attached[:, _LEFT, None], trace_uv[:, _LEFT], trace_uv[:, _RIGHT])
    right_uv = np.where(attached[:, _RIGHT, None], trace_uv[:, _RIGHT], trace_uv[:, _LEFT])
    shared_uv = (np.minimum(np.abs(left_uv), np.abs(right_uv)) * (left_uv * right_uv > 0)).max(axis=1)

    middle_uv = shared_uv[:, _APART:-_APART]
    peaks = middle_uv > MIN_BLINK_UV
    for step in range(1, _APART + 1):
        peaks &= middle_uv > shared_uv[:, _APART - step :][:, :TRACE_RATE_HZ]
        peaks &= middle_uv >= shared_uv[:, _APART + step :][:, :TRACE_RATE_HZ]
    counts: NDArray[np.intp] = peaks.sum(axis=1)
    return counts
