"""Meeting a length: how many of the ranked intervals to take, and how much to trim off the weakest."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from mindframes_shared.domain.spans import clip, total_s
from mindframes_shared.domain.timeline import Interval, Span

MIN_CORE_S = 5.0  # of an interval that is trimmed to fit
FIT_TOLERANCE = 0.02
TRIM_STEP_S = 0.05
MAX_TRIMMED = 6
MAX_STAND_INS = 5  # tried in place of the weakest interval, if its sentences do not fit


@dataclass(frozen=True)
class Bounded(Span):
    bounds: Span  # the unbroken stretch of watched video that it lies in, and may grow into


@dataclass(frozen=True)
class Core(Bounded):
    """The part of a moment that earned its place."""

    interval: Interval


Layout = Callable[[Sequence[Core]], list[Span]]
Excess = Callable[[Sequence[Core]], float]  # the seconds by which these cores' moments pass the budget


def fit(ranked: Sequence[Core], lay_out: Layout, budget_s: float, min_core_s: float) -> list[Core]:
    """The leading cores, the weakest of them trimmed, whose moments come nearest to `budget_s`."""

    def over_s(cores: Sequence[Core]) -> float:
        return total_s(lay_out(cores)) - budget_s

    count = bisect_left(range(len(ranked)), True, key=lambda n: over_s(ranked[:n]) >= 0)
    whole = list(ranked[:count])
    if count == 0 or over_s(whole) <= 0:
        return whole

    # Trimming may leave only the silence after a sentence, or next to nothing of the best interval.
    untrimmed = lay_out(whole)
    least_s = min(min_core_s / 2, *(span.duration_s for span in untrimmed))
    least_of_best_s = min(total_s(clip(untrimmed, ranked[0])), budget_s) / 2

    def is_worth_showing(spans: Sequence[Span]) -> bool:
        return (
            min((span.duration_s for span in spans), default=0) >= least_s
            and total_s(clip(spans, ranked[0])) >= least_of_best_s
        )

    tried = [(total_s(untrimmed) - budget_s, whole)]
    # A few seconds of length are not worth showing a dull interval in place of an interesting one.
    runners_up = ranked[count : count + MAX_STAND_INS]
    stand_ins = [core for core in runners_up if core.interval.interested >= whole[-1].interval.interested]
    for cores in _shorter(whole, stand_ins, over_s, min_core_s):
        if is_worth_showing(spans := lay_out(cores)):
            error_s = total_s(spans) - budget_s
            if -FIT_TOLERANCE * budget_s <= error_s <= 0:
                return cores
            tried.append((abs(error_s), cores))
    return min(tried, key=lambda trial: max(trial[0], FIT_TOLERANCE * budget_s))[1]


def _shorter(
    cores: list[Core], stand_ins: Sequence[Core], over_s: Excess, min_core_s: float
) -> Iterator[list[Core]]:
    """Ways to shorten cores that are too long, least harmful first.

    Keyframes and sentences make the length move in steps, so the first way may not land near enough.
    """
    *stronger, weakest = cores
    yield from _trims(cores, 1, over_s, min_core_s)
    yield stronger
    for last in (weakest, *stand_ins):
        yield from _trims([*stronger, last], MAX_TRIMMED, over_s, min_core_s)


def _trims(cores: list[Core], n_trimmed: int, over_s: Excess, min_core_s: float) -> Iterator[list[Core]]:
    """With up to `n_trimmed` of the weakest cores trimmed: each way just under the budget, or just over."""
    weakest_first = range(len(cores))[::-1][:n_trimmed]
    for other_end in (False, True):
        for spared in range(len(weakest_first)):
            over = cores
            for index in weakest_first[spared:]:
                over, under = _trim(over, index, over_s, min_core_s, other_end=other_end)
                yield from (under, over) if under else (over,)


def _trim(
    cores: list[Core], index: int, over_s: Excess, min_core_s: float, *, other_end: bool
) -> tuple[list[Core], list[Core] | None]:
    """One core at its shortest that leaves the reel too long, and a step shorter if it can be."""
    core = cores[index]
    follows = any(other.end_s == core.start_s for other in cores)
    precedes = any(other.start_s == core.end_s for other in cores)
    # A core that continues another stays joined to it, and may shrink to almost nothing.
    from_start = precedes and not follows if follows or precedes else other_end
    least_s = TRIM_STEP_S if follows or precedes else min_core_s

    def shortened(steps: int) -> list[Core]:
        if from_start:
            shorter = replace(core, start_s=core.start_s + steps * TRIM_STEP_S)
        else:
            shorter = replace(core, end_s=core.end_s - steps * TRIM_STEP_S)
        return [*cores[:index], shorter, *cores[index + 1 :]]

    trims = range(max(0, int((core.duration_s - least_s) / TRIM_STEP_S)) + 1)
    steps = bisect_left(trims, True, lo=1, key=lambda n: over_s(shortened(n)) <= 0)
    return shortened(steps - 1), shortened(steps) if steps in trims else None
