"""Where in a recording the signal is not a head's, for telling its owner."""

from dataclasses import dataclass
from typing import Literal

from mindframes_classifier.scoring.screening import Screening
from mindframes_shared.domain.eeg.features import EARS
from mindframes_shared.domain.eeg.windows import Floats, Mask
from mindframes_shared.domain.spans import START, merge
from mindframes_shared.domain.timeline import Span

MIN_STRETCH_S = 15
MAX_BREAK_S = 5

Problem = Literal["noise", "weak signal", "no contact"]


@dataclass(frozen=True)
class BadStretch(Span):
    problem: Problem


def bad_stretches(starts_s: Floats, screening: Screening) -> list[BadStretch]:
    """In recording time and in order. One bad electrode makes none, since the others stand in for it."""
    noise = screening.silent[:, EARS].all(axis=1) & ~screening.weak
    problems: dict[Problem, Mask] = {
        "noise": noise,
        "weak signal": screening.weak,
        "no contact": ~(screening.live.any(axis=1) | noise | screening.weak),
    }
    found = []
    for problem, seconds in problems.items():
        runs = merge((Span(start_s, start_s + 1) for start_s in starts_s[seconds].tolist()), MAX_BREAK_S)
        found += [
            BadStretch(run.start_s, run.end_s, problem) for run in runs if run.duration_s >= MIN_STRETCH_S
        ]
    return sorted(found, key=START)
