"""Splitting values into a lower and an upper group."""

import numpy as np

from mindframes_shared.domain.eeg.windows import Floats


def otsu_split(ordered: Floats) -> int:
    """How many of two or more sorted values go in the lower group, so that the groups explain the most."""
    n_lower = np.arange(1, len(ordered))
    lower_sums = np.cumsum(ordered - ordered.mean())[:-1]
    return int(n_lower[np.argmax(np.square(lower_sums) / (n_lower * (len(ordered) - n_lower)))])
