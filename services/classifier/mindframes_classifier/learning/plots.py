"""The numbers behind the page's plots."""

import numpy as np

from mindframes_classifier.learning.dataset import Dataset
from mindframes_classifier.learning.validation import QUICK_FOLDS, Split, by_group, held_out
from mindframes_shared.contracts.reports.learning import CurvePoint, Importance, Plots

N_SHOWN = 12
CURVE_POINTS = 5
CURVE_REPEATS = 3


def plots_of(dataset: Dataset, split: Split) -> Plots:
    """For a linear model of standardised inputs, whose weights can be compared."""
    judged = [index for group in split.judged for index in group]
    model = dataset.fit([*split.fixed, *judged] if split.rotate else split.fixed)
    if model is None:
        return Plots()
    shown = np.argsort(-np.abs(model.linear))[:N_SHOWN]
    inputs = {index: dataset.cases[index].inputs[dataset.cases[index].rows] for index in judged}
    importance = tuple(
        Importance(
            model.columns[column],
            model.linear[column],
            float(by_group(dataset, split, {i: values[:, column] for i, values in inputs.items()}).mean()),
        )
        for column in shown
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        correlation = np.corrcoef(np.concatenate(list(inputs.values()))[:, shown].T)
    rows = np.nan_to_num(np.atleast_2d(correlation)).round(3).tolist()
    return Plots(importance, tuple(map(tuple, rows)), _learning_curve(dataset, split))


def _learning_curve(dataset: Dataset, split: Split) -> tuple[CurvePoint, ...]:
    """Train on more and more of each fold's viewings, drawn at random; borrowed ones are always there."""
    random = np.random.default_rng(0)
    folds = split.folds(QUICK_FOLDS)
    borrowed = [index for index, case in enumerate(dataset.cases) if case.borrowed]
    pools = [[i for i in train if len(dataset.cases[i].rows) and i not in borrowed] for train, _ in folds]
    points = []
    for size in np.unique(np.geomspace(1, max(1, *map(len, pools)), CURVE_POINTS).round().astype(int)):
        aucs, n_labels = [], []
        for _ in range(CURVE_REPEATS):
            drawn = [random.permutation(pool)[:size].tolist() for pool in pools]
            smaller = [([*train, *borrowed], test) for train, (_, test) in zip(drawn, folds, strict=True)]
            aucs.append(by_group(dataset, split, held_out(dataset, smaller)).mean())
            n_labels += [sum(len(dataset.cases[index].rows) for index in train) for train in drawn]
        points.append(CurvePoint(round(np.mean(n_labels)), float(np.mean(aucs))))
    return tuple(points)
