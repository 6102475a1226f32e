"""The best way to group sentences into passages, by dynamic programming."""

import math
from collections.abc import Sequence
from itertools import accumulate

from mindframes_shared.domain.timeline import Span

USUAL_S = 25.0
SHORTEST_S, LONGEST_S = 20.0, 90.0  # beyond these, only a strong reason makes a passage
MAX_PASSAGE_S = 200.0
MAX_PASSAGE_SENTENCES = 150
MAX_CLOSING_PAUSE_S = 5.0
MAX_SILENCE_S = 12.0  # a passage never spans more

OFF_USUAL = 6.0  # times the square of the log ratio
PER_S_TOO_SHORT = 5.0
PER_S_TOO_LONG = 0.2
PER_PASSAGE = 1.0
EVENNESS = 0.6  # for each second, times the square of the passage's mean worth
STANDING_OUT = 3.5  # for each second, times what its mean worth has over that of a passage just good enough
GOOD_ENOUGH = 0.5


def segment(
    sentences: Sequence[Span], boundaries: Sequence[float], worth: Sequence[float], asides: Sequence[bool]
) -> list[range]:
    """Each passage's sentences. Those of like worth go together, so that a good point carries no filler."""
    spoken_s = [0.0, *accumulate(sentence.duration_s for sentence in sentences)]
    weighted = [0.0, *accumulate(one.duration_s * value for one, value in zip(sentences, worth, strict=True))]
    n_asides = [0, *accumulate(asides)]
    best, firsts = [0.0], [0]
    for end, last in enumerate(sentences, 1):
        # A pause that closes a passage is part of its length.
        until_s = (
            min(sentences[end].start_s, last.end_s + MAX_CLOSING_PAUSE_S)
            if end < len(sentences)
            else last.end_s
        )
        options: list[tuple[float, int]] = []
        for first in reversed(range(max(end - MAX_PASSAGE_SENTENCES, 0), end)):
            duration_s = until_s - sentences[first].start_s
            if options and duration_s > MAX_PASSAGE_S:
                break
            speech_s = max(spoken_s[end] - spoken_s[first], 1)
            mean = (weighted[end] - weighted[first]) / speech_s
            gain = speech_s * (EVENNESS * mean**2 + STANDING_OUT * max(mean - GOOD_ENOUGH, 0))
            # An aside is left out however short it is.
            is_aside = n_asides[end] - n_asides[first] == end - first
            cost = _length_cost(max(duration_s, USUAL_S) if is_aside else duration_s)
            options.append((best[first] + boundaries[first] + gain - cost, first))
            if first and sentences[first].start_s - sentences[first - 1].end_s > MAX_SILENCE_S:
                break
        score, first = max(options)
        best.append(score)
        firsts.append(first)

    passages, end = [], len(sentences)
    while end:
        passages.append(range(firsts[end], end))
        end = firsts[end]
    return passages[::-1]


def _length_cost(duration_s: float) -> float:
    return (
        OFF_USUAL * math.log(max(duration_s, 1) / USUAL_S) ** 2
        + PER_S_TOO_SHORT * max(SHORTEST_S - duration_s, 0)
        + PER_S_TOO_LONG * max(duration_s - LONGEST_S, 0)
        - PER_PASSAGE
    )
