"""How well each classifier labels events that it was not trained on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mindframes_classifier.events.epochs import EPOCH_TIMES_S, Epochs
from mindframes_classifier.events.models import (
    CLASSIFIERS,
    MIN_PER_CLASS,
    Examples,
    family_of,
    require_enough,
)
from mindframes_classifier.learning.metrics import MIN_SPREAD_SHARE, auc, chance_variance, estimate
from mindframes_shared.contracts.reports.responses import ClassifierResult, EventEvaluation, Unit
from mindframes_shared.domain.errors import InputError
from mindframes_shared.runtime.progress import Progress, ignore

N_PARTS = 5
MAX_FOLDS_PER_VIEWER = 10  # with more sessions or recordings than this, several are held out at once
# Neighbouring epochs overlap, and the filter spreads a sample by about a second more.
MARGIN_S = EPOCH_TIMES_S[-1] - EPOCH_TIMES_S[0] + 1


@dataclass(frozen=True)
class _Fold:
    viewers: dict[str, str]  # whose each of the tests is
    train: Examples
    tests: dict[str, Examples]


def evaluate_events(
    recordings: Sequence[Epochs],
    classifiers: Sequence[str] = tuple(CLASSIFIERS),
    *,
    by: Unit | None = None,
    progress: Progress = ignore,
) -> EventEvaluation:
    """Hold out each session, else each recording, else each fifth of one, and train on that viewer's rest.

    `by="viewer"` trains on the other viewers instead. The verdict is about the first of `classifiers`.
    """
    families = list(dict.fromkeys(map(family_of, classifiers)))
    require_enough(Examples.of(recordings), 2 * MIN_PER_CLASS)
    _check_distinct(recordings)
    unit = by or _widest_unit(recordings)
    aucs: dict[str, list[float]] = defaultdict(list)
    held_out, viewers, variances, n_tested = [], [], [], 0
    n_usable = sum(int(one.usable.sum()) for one in recordings)
    for fold in _folds(recordings, unit):
        tests = {name: test for name, test in fold.tests.items() if min(test.counts) > 0}
        if min(fold.train.counts) < MIN_PER_CLASS or not tests:
            continue
        for family in families:
            arrays = family.fit(fold.train.epochs_uv, fold.train.labels)
            for test in tests.values():
                for name, chances in family.predict(arrays, test.epochs_uv).items():
                    aucs[name].append(auc(test.labels.astype(np.float64), chances))
        held_out += list(tests)
        variances += [chance_variance(test.labels.astype(np.float64)) for test in tests.values()]
        viewers += [fold.viewers[name] for name in tests]
        n_tested += sum(len(test.labels) for test in tests.values())
        progress(n_tested / n_usable)
    if not held_out:
        more = "more events" if unit == "part" else f"another {unit}"
        raise InputError(f"No {unit} can be held out with enough events left to train on; add {more}.")
    models = {name: _result(aucs[name], viewers, variances) for name in classifiers}
    simulated = any(one.simulated for one in recordings)
    return EventEvaluation(
        split=unit,
        held_out=tuple(held_out),
        left_out=tuple(sorted({one.viewer for one in recordings} - set(viewers))),
        n_events=sum(len(one.events) for one in recordings),
        n_usable=n_usable,
        models=models,
        verdict=_verdict(classifiers[0], models[classifiers[0]], simulated),
        simulated=simulated,
    )


def _check_distinct(recordings: Sequence[Epochs]) -> None:
    names: dict[bytes, str] = {}
    for one in recordings:
        key = one.samples_uv[:3].tobytes()
        if key and key in names:
            raise InputError(f"{names[key]} and {one.name} are the same recording; give each one once.")
        names[key] = one.name


def _widest_unit(recordings: Sequence[Epochs]) -> Unit:
    n_viewers = len({one.viewer for one in recordings})
    if len({(one.viewer, one.session) for one in recordings}) > n_viewers:
        return "session"
    return "recording" if len(recordings) > n_viewers else "part"


def _folds(recordings: Sequence[Epochs], unit: Unit) -> Iterator[_Fold]:
    if unit == "part":
        for one in recordings:
            yield from _parts(one)
        return
    pools: dict[str, dict[str, list[Epochs]]] = defaultdict(lambda: defaultdict(list))
    for number, one in enumerate(recordings, 1):
        viewer = f"viewer {one.viewer}" if one.viewer else "the viewer"
        names = {
            "viewer": viewer,
            "session": f"{viewer}, session {one.session}",
            "recording": f"{number}: {one.name}",
        }
        pools["" if unit == "viewer" else one.viewer][names[unit]].append(one)
    for groups in pools.values():
        for first in range(min(len(groups), MAX_FOLDS_PER_VIEWER)):
            tested = list(groups)[first::MAX_FOLDS_PER_VIEWER]
            yield _Fold(
                {name: groups[name][0].viewer for name in tested},
                Examples.of([one for name, group in groups.items() if name not in tested for one in group]),
                {name: Examples.of(groups[name]) for name in tested},
            )


def _parts(recording: Epochs) -> Iterator[_Fold]:
    examples = Examples.of([recording])
    times_s = examples.times_s
    for number, part_s in enumerate(np.array_split(times_s, N_PARTS) if len(times_s) >= N_PARTS else [], 1):
        distances_s = np.maximum(part_s[0] - times_s, times_s - part_s[-1])
        test = {f"{recording.name} part {number}".strip(): examples.take(distances_s <= 0)}
        yield _Fold(dict.fromkeys(test, recording.viewer), examples.take(distances_s > MARGIN_S), test)


def _result(
    aucs: Sequence[float], viewers: Sequence[str], chance_variances: Sequence[float]
) -> ClassifierResult:
    # Folds share their training data and so agree more than chance would have them. Allow chance in full.
    found = estimate(np.array(aucs), np.array(chance_variances) / MIN_SPREAD_SHARE**2)
    by_viewer = {viewer: float(np.mean(aucs, where=np.array(viewers) == viewer)) for viewer in viewers}
    return ClassifierResult(found.mean, found.low, found.high, tuple(aucs), by_viewer)


def _verdict(name: str, result: ClassifierResult, simulated: bool) -> str:
    figures = f"AUC {result.auc:.2f} (95% interval {result.auc_low:.2f} to {result.auc_high:.2f})"
    judgement = "better than chance" if result.auc_low > 0.5 else "not shown to be better than chance"
    caveat = " The EEG is simulated, so this says nothing about people." if simulated else ""
    each = ", ".join(f"{value:.2f} for {viewer}" for viewer, value in result.by_viewer.items())
    by_viewer = f" By viewer: {each}." if len(result.by_viewer) > 1 else ""
    return f"The {name} classifier is {judgement}: {figures}.{by_viewer}{caveat}"
