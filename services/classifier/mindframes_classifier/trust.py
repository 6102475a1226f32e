"""How much of a viewing's EEG ranking is signal, judged from that viewing alone.

Each interval is scored in parts, whose disagreement is the noise. Trust is the share of the best intervals'
lead that noise does not explain. That is the usual reliability, 1 - noise / total, but taken over the top
of the ranking: three clear intervals in an hour make a good reel, however arbitrary the order of the others.
"""

import numpy as np

from mindframes_classifier.viewing import Floats

MIN_INTERVALS = 3
MIN_PARTS = 3
N_DRAWS = 200
# A lead counts from the first number of deviations above what luck gives, and in full from the second.
BEYOND_LUCK = (2.5, 4.5)
_MAX_DRAWN = 200_000  # values in all draws; long viewings need fewer, since their luck varies less


def trust_of(parts: Floats) -> float:
    """From 0 to 1. `parts` is `(n_intervals, n_parts)`: log odds over the usual; NaN if unknown."""
    parts = parts[np.count_nonzero(~np.isnan(parts), axis=1) >= MIN_PARTS]
    if len(parts) < MIN_INTERVALS:
        return 0.0
    known = ~np.isnan(parts)
    counts = known.sum(axis=1, keepdims=True)
    residuals = ((parts - np.nanmean(parts, axis=1, keepdims=True)) * np.sqrt(counts / (counts - 1)))[known]
    if residuals.std() < 1e-6:
        return 0.0
    # Viewings of this very noise and nothing else, with its skew and its outliers, show what luck gives.
    n_draws = int(np.clip(_MAX_DRAWN // parts.size, 30, N_DRAWS))
    drawn = np.random.default_rng(0).choice(residuals, (n_draws, *parts.shape)) * known
    drawn -= drawn.sum(axis=(1, 2), keepdims=True) / known.sum()
    lead, luck = _leads(np.nan_to_num(parts), known), _leads(drawn, known)
    deviations = (np.sqrt(lead) - np.sqrt(luck).mean(axis=0)) / np.maximum(np.sqrt(luck).std(axis=0), 1e-6)
    shares = 1 - luck.mean(axis=0) / np.maximum(lead, 1e-6)
    return float(np.max(np.maximum(shares, 0) * np.interp(deviations, BEYOND_LUCK, (0, 1))))


def _leads(parts: Floats, known: Floats) -> Floats:
    """The mean squared lead of the best interval, of the best two and so on, in units of the noise."""
    counts = known.sum(axis=1)
    means = parts.sum(axis=-1) / counts
    squares = np.square((parts - means[..., None]) * known).sum(axis=(-2, -1))
    variance = np.maximum(squares / (counts - 1).sum(), 1e-12)[..., None]
    best_first = np.sort(np.square(np.maximum(means, 0)) * counts / variance)[..., ::-1]
    leads: Floats = np.cumsum(best_first, axis=-1)
    return leads[..., : (len(counts) + 1) // 2]
