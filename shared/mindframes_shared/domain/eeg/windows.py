"""Statistics of a value for each second: over sliding windows, and over the seconds that count."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]


def window_sums(values: ArrayLike, reach: int) -> Floats:
    """The sum over each second and `reach` on either side."""
    values = np.asarray(values)
    running = np.zeros((len(values) + 2 * reach + 1, *values.shape[1:]))
    running[reach + 1 : len(running) - reach] = values
    np.cumsum(running, axis=0, out=running)
    return running[2 * reach + 1 :] - running[: len(values)]


def window_means(values: ArrayLike, where: ArrayLike, reach: int) -> Floats:
    """Over the seconds `where`, which may be weights; 0 if there is none."""
    return window_sums(np.multiply(values, where), reach) / np.maximum(window_sums(where, reach), 1e-6)


def near(mask: Mask, reach: int) -> Mask:
    return window_sums(mask, reach) > 0


def quantile(values: Floats, where: Mask, share: float) -> Floats:
    """For each column of `where`, over the seconds where it is true; infinite if there is none."""
    found = np.full(values.shape[1:], np.inf)
    for column, rows in enumerate(where.T):
        if (count := np.count_nonzero(rows)) > 0:
            place = int(share * count)
            found[column] = np.partition(values[rows, column], place, axis=0)[place]
    return found
