"""How well the EEG after an event tells which kind it was."""

from dataclasses import dataclass
from typing import Literal

Unit = Literal["viewer", "session", "recording", "part"]  # what is held out


@dataclass(frozen=True)
class ClassifierResult:
    auc: float  # the mean over what was held out
    auc_low: float
    auc_high: float
    aucs: tuple[float, ...]  # in the order of `held_out`
    by_viewer: dict[str, float]


@dataclass(frozen=True)
class EventEvaluation:
    split: Unit
    held_out: tuple[str, ...]
    left_out: tuple[str, ...]  # viewers with nothing else to train on, or too few usable events
    n_events: int
    n_usable: int
    models: dict[str, ClassifierResult]
    verdict: str
    simulated: bool


@dataclass(frozen=True)
class Prediction:
    viewing_id: str
    time_s: float  # in recording time
    probability: float | None  # that the event is positive; None where the EEG is unusable


@dataclass(frozen=True)
class ResponsesReport(EventEvaluation):
    """Each classifier on held-out events, and a prediction for each event without a label."""

    predictions: tuple[Prediction, ...]
