"""What the parts of each interval say about a model's scores: their drift, and how far to trust them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mindframes_classifier.models.model import INPUTS, Model, as_matrix
from mindframes_classifier.scoring.drift import Drift
from mindframes_classifier.scoring.evidence import PENALTIES, is_of_the_brain, reasons_of
from mindframes_classifier.scoring.trust import Trust, noise_of
from mindframes_classifier.scoring.viewing import Viewing
from mindframes_shared.domain.eeg.windows import Floats, Mask

N_PARTS = 4  # of 5 s, so that neighbours share little of a filter's state, or of one artefact


def drift_and_trust(viewing: Viewing, model: Model) -> tuple[Drift, Trust]:
    """The video's content has no say in either."""
    parts = viewing.in_parts(N_PARTS)
    inputs = as_matrix(INPUTS[model.recipe](parts), model.columns, len(parts.spans))
    if model.recipe == "classic":
        model, inputs = _linearised(model, inputs, parts.baseline)
    reasons = reasons_of(model, inputs, parts.baseline)
    known = parts.usable.reshape(-1, N_PARTS) & viewing.baseline[:, None]

    def summed(kinds: Iterable[str]) -> Floats:
        return sum((reasons[kind].reshape(known.shape) * known for kind in kinds), np.zeros(known.shape))

    log_odds = summed(filter(is_of_the_brain, reasons))
    means, penalties = (
        terms.sum(axis=1) / np.maximum(known.sum(axis=1), 1)
        for terms in (log_odds, summed(kind for kind in reasons if kind in PENALTIES))
    )
    log_odds[~known] = np.nan
    drift = Drift.fit(
        means + penalties, viewing.times_s, np.count_nonzero(known, axis=1) > 0, noise=noise_of(log_odds)
    )
    trend = drift.trend(means)
    # Muscle repeats very well, so a penalty may cancel a lead but is no signal itself.
    log_odds += (np.maximum(penalties, np.minimum(trend - means, 0)) - trend)[:, None]
    if viewing.counts.max() < 2:  # intervals too short to split, so neighbours stand in for parts
        log_odds = log_odds[: len(log_odds) // N_PARTS * N_PARTS, -1].reshape(-1, N_PARTS)
        overall = Trust.of(log_odds).overall
        return drift, Trust(overall, np.zeros(len(means), np.bool_), overall)
    return drift, Trust.of(log_odds)


def _linearised(model: Model, ratios: Floats, baseline: Mask) -> tuple[Model, Floats]:
    """The model's slope at the usual ratios, on their logarithms.

    A part is too short for `classic`'s statistics, and its squares would give one blink enormous odds.
    """
    logs = np.log(np.maximum(ratios, 1e-6))
    usual = np.exp(logs[baseline].mean(axis=0))
    slopes = (model.linear + 2 * usual * model.quadratic) * usual
    return replace(model, linear=tuple(slopes), quadratic=(0.0,) * len(slopes)), logs
