"""How the EEG and the words share one ranking. The editor ranks by it, and the classifier judges it."""

import math
from collections.abc import Sequence
from statistics import fmean, pstdev
from typing import Literal

from mindframes_shared.timeline import Scores, Span

# What a viewer's ratings clearly agree with better; None until they do.
Favours = Literal["eeg", "words"] | None
# For each second of video, how far its words stand above the talk's usual ones, in standard deviations.
WordTrack = list[float]


def words_alone(spans: Sequence[Span], track: WordTrack) -> list[float]:
    return [fmean(track[int(span.start_s) : math.ceil(span.end_s)] or [0.0]) for span in spans]


def auto_ranking(scores: Scores, track: WordTrack, favours: Favours = None) -> list[float]:
    """What `--by auto` makes of each of the intervals; higher is better."""
    weight = scores.trust or 0.0
    known = [interval.score for interval in scores.intervals if interval.score is not None] or [0.0]
    middle, spread = fmean(known), pstdev(known) or 1.0
    return [
        words if one.score is None else weight * (one.score - middle) / spread + (1 - weight) * words
        for one, words in zip(scores.intervals, words_alone(scores.intervals, track), strict=True)
    ]
