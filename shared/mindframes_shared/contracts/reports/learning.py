"""Whether a model of interest works, and what came of training one."""

from dataclasses import dataclass, field
from typing import Literal

from mindframes_shared.domain.balance import Favours

Unit = Literal["person", "viewing"]  # what is held out


@dataclass(frozen=True)
class Estimate:
    """A mean with its 95% interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Standing:
    """How well a ranking agrees with the labels, beside chance."""

    auc: float  # within each recording, averaged over people or viewings
    auc_low: float  # the 95% interval
    auc_high: float
    p_value: float
    beats_chance: bool


@dataclass(frozen=True)
class ModelResult(Standing):
    top_precision: float  # the share of the top 20% that is interesting
    over_control: Estimate  # AUC less the control's, paired by person or viewing


@dataclass(frozen=True)
class Decision:
    """Whether a newly trained model should replace the one in use."""

    promote: bool
    n_units: int  # people or viewings that neither was trained on; the figures are None with too few
    auc: float | None = None
    current_auc: float | None = None
    gain: Estimate | None = None


@dataclass(frozen=True)
class LeftOut:
    """A viewing that does not count, and why."""

    id: str
    name: str
    reason: str


@dataclass(frozen=True)
class Importance:
    feature: str
    weight: float  # log odds for one deviation above the viewing's usual
    auc_alone: float  # of this feature as the score, on all the judged labels; under 0.5 means "less is more"


@dataclass(frozen=True)
class CurvePoint:
    n_labels: int  # trained on
    auc: float  # held out


@dataclass(frozen=True)
class Plots:
    importance: tuple[Importance, ...] = ()  # the heaviest first
    correlation: tuple[tuple[float, ...], ...] = ()  # between those features, in that order
    learning_curve: tuple[CurvePoint, ...] = ()


@dataclass(frozen=True)
class Comparison:
    """Whether the headband adds anything to the words."""

    answer: str
    n_viewings: int
    left_out: tuple[LeftOut, ...]
    rankings: dict[str, Standing] = field(default_factory=dict)  # auto, words and eeg; none if too early
    gain: Estimate | None = None  # AUC of auto less that of the words
    adds: bool | None = None
    favours: Favours = None  # for one viewer's viewings


@dataclass(frozen=True)
class Balance:
    """Whether a viewer's ratings agree clearly better with their EEG or with the words."""

    favours: Favours


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """Every model on held-out labels, beside chance and beside the artefact control."""

    models: dict[str, ModelResult]
    verdict: str
    decision: Decision = Decision(False, 0)  # on the default model
    split: Unit
    n_units: int  # people or viewings judged
    n_intervals: int  # labelled intervals that were ranked
    n_unusable: int  # of those, the ones without usable EEG, which rank last
    left_out: tuple[LeftOut, ...] = ()
    chance_precision: float
    simulated: bool
    plots: Plots  # of the default model


@dataclass(frozen=True, kw_only=True)
class EvaluationReport(Evaluation):
    """Every model on held-out labels, and what the headband adds to the words."""

    headband: Comparison | None = None


@dataclass(frozen=True)
class Promotion:
    """Whether a new model was put to use, and on what figures."""

    promoted: bool
    message: str
    n_viewings: int  # that the comparison is on
    auc: float | None  # of the new model, each viewing held out in turn
    current_auc: float | None
    gain: Estimate | None
    beats_chance: bool | None = None  # None for a model from before this was tested


@dataclass(frozen=True, kw_only=True)
class TrainingReport(Promotion):
    """A new model's name, whether it was put to use, and on what figures."""

    model: str
    simulated: bool
