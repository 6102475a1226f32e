"""Stretches in which the whole signal is evenly weaker, as when the headband slips.

They show less alpha and fewer blinks, and would pass for attention. Where they fill most of a viewing they
are also its median, so the level to judge by is that of the stronger stretches. Muscle and movement make a
stretch stronger too, but not by the same factor in every band and on every electrode.
"""

import numpy as np
from numpy.typing import NDArray

from mindframes_classifier.scoring.groups import otsu_split
from mindframes_shared.domain.eeg.features import BETA, GAMMA, THETA
from mindframes_shared.domain.eeg.windows import Floats, Mask, near, quantile, window_sums

Rows = NDArray[np.intp]

BLOCK_S = 10
MIN_GROUP_BLOCKS = 3
# All in log power. A fall of 0.7 is half the power, or 70% of the amplitude.
MIN_FALL = 0.6
# Between two groups of blocks. The less of the viewing that it leaves, the larger a step must be.
STRONG_SHARES, MIN_STEPS = (0.25, 0.6), (0.62, 0.4)
MAX_UNEVENNESS = 0.33  # of that step: its median deviation over electrodes and bands
# A step may be drift, unless most of it is within a few blocks of where the groups meet, or it is this large.
# A signal often falls as the electrodes settle, and seldom rises.
EDGE_BLOCKS, MIN_EDGE_SHARE = 3, 0.7
MIN_GRADUAL_FALL, MIN_GRADUAL_RISE = 1.1, 0.8


def weakened(power_uv2: Floats, live: Mask) -> Mask:
    """For each second, from `(n_seconds, n_electrodes, n_bands)` in time order."""
    levels, seen = _block_levels(power_uv2, live)
    strong = np.flatnonzero(seen.any(axis=1))
    if len(strong) <= MIN_GROUP_BLOCKS:
        return np.zeros(len(live), np.bool_)
    limit = MIN_FALL
    weak = np.zeros(len(seen), np.bool_)
    while (split := _even_split(levels, seen, strong)) is not None:
        weak[strong] = True
        strong, step = split
        weak[strong] = False
        limit = min(limit, step / 2)
    falls = _falls(levels, seen, strong)
    weak |= (falls.mean(axis=1) > limit) & (falls.min(axis=1) > limit / 3)
    # A block that muscle lifts in the midst of a weak stretch is as weak as its neighbours.
    weak[1:-1] |= weak[:-2] & weak[2:]
    weak &= window_sums(weak, 1) > 1  # one block alone is often weak by chance
    by_second: Mask = weak[np.minimum(np.arange(len(live)) // BLOCK_S, len(weak) - 1)]
    return by_second


def _block_levels(power_uv2: Floats, live: Mask) -> tuple[Floats, Mask]:
    """Log power outside alpha, in a quiet second of each block, since artefacts only ever add to it."""
    shape = (len(live) // BLOCK_S, BLOCK_S, live.shape[1])
    power_uv2 = np.where(live[..., None], power_uv2[..., [THETA, BETA, GAMMA]], np.inf)
    quiet_uv2 = np.sort(power_uv2[: shape[0] * BLOCK_S].reshape(*shape, 3), axis=1)[:, 1:5]
    seen = np.isfinite(quiet_uv2[:, -1, :, 0])
    return np.where(seen[..., None], np.log(quiet_uv2 + 1e-6).mean(axis=1), 0), seen


def _falls(levels: Floats, seen: Mask, blocks: Rows) -> Floats:
    """In each block and band, from the median of `blocks`, averaged over the electrodes."""
    known = seen & seen[blocks].any(axis=0)
    falls = np.nan_to_num(quantile(levels[blocks], seen[blocks], 0.5), posinf=0) - levels
    means: Floats = np.einsum("seb,se->sb", falls, known / np.maximum(known.sum(axis=1, keepdims=True), 1))
    return means


def _even_split(levels: Floats, seen: Mask, blocks: Rows) -> tuple[Rows, float] | None:
    """The stronger of `blocks` and their lead, if all that parts them from the rest is a gain."""
    if len(blocks) < 2 * MIN_GROUP_BLOCKS:
        return None
    # By the band that rose least, which neither muscle nor movement lifts.
    falls = np.pad(_falls(levels, seen, blocks)[blocks].max(axis=1), 1, "reflect")
    falls = np.median([falls[:-2], falls[1:-1], falls[2:]], axis=0)  # a slip lasts
    ordered = np.sort(falls)
    is_weak = falls >= ordered[otsu_split(ordered)]
    strong, weak = blocks[~is_weak], blocks[is_weak]
    both = seen[strong].any(axis=0) & seen[weak].any(axis=0)
    if len(strong) < MIN_GROUP_BLOCKS or not both.any():
        return None
    steps = quantile(levels[strong], seen[strong], 0.5)[both] - quantile(levels[weak], seen[weak], 0.5)[both]
    step = float(np.median(steps))
    is_even = (
        np.median(np.abs(steps - step)) < MAX_UNEVENNESS * step and np.median(steps, axis=0).min() > step / 2
    )
    at_edge = near(is_weak, EDGE_BLOCKS) & near(~is_weak, EDGE_BLOCKS)
    gap, edge_gap = (falls[is_weak & rows].mean() - falls[~is_weak & rows].mean() for rows in (True, at_edge))
    min_gradual = MIN_GRADUAL_FALL if strong.mean() < weak.mean() else MIN_GRADUAL_RISE
    is_slip = step >= min_gradual or edge_gap >= MIN_EDGE_SHARE * gap
    is_large = step >= np.interp(len(strong) / seen.any(axis=1).sum(), STRONG_SHARES, MIN_STEPS)
    return (strong, step) if is_even and is_slip and is_large else None
