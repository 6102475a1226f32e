"""Choosing the intervals that a viewer is asked to rate."""

import numpy as np

from mindframes_shared.domain.timeline import Scores, Span


def intervals_to_rate(scores: Scores, count: int = 12, *, seed: int = 0) -> tuple[Span, ...]:
    """One interval at random from each of `count` equal parts of what has usable EEG.

    The scores' values are never looked at: a sample that they had chosen could not judge them.
    """
    usable = [Span(one.start_s, one.end_s) for one in scores.intervals if one.signal == "good"]
    if not usable or count < 1:
        return ()
    random = np.random.default_rng(seed)
    parts = np.array_split(np.arange(len(usable)), min(count, len(usable)))
    return tuple(usable[random.choice(part)] for part in parts)
