"""Learning from viewings: the classifier's long jobs."""

from dataclasses import dataclass

from mindframes_shared.contracts.messages import Job, R
from mindframes_shared.contracts.reports.audience import AudienceReport
from mindframes_shared.contracts.reports.learning import Balance, EvaluationReport, TrainingReport
from mindframes_shared.contracts.reports.responses import ResponsesReport
from mindframes_shared.domain.timeline import Edits, PlaybackEvent

MODEL = "model"  # in the folder of the job that trained it
MIN_VIEWINGS = 3  # for anything that changes what a viewer gets


@dataclass(frozen=True)
class StoredViewing:
    id: str
    viewer_id: str
    recording_id: str
    features_id: str
    events: tuple[PlaybackEvent, ...]  # in Unix time for a live recording
    duration_s: float
    interval_s: float
    ratings: tuple[tuple[float, float, int], ...] = ()  # start, end, 1 to 5
    edits: Edits = Edits()  # noqa: RUF009
    tracks_id: str | None = None
    name: str = ""  # what its viewer knows it by
    words_id: str | None = None  # the job that ranks its video's words


class LearningJob(Job[R], frozen=True, kw_only=True):
    QUEUE = "learning"

    viewings: tuple[StoredViewing, ...]
    borrowed: tuple[StoredViewing, ...] = ()  # from other viewers who agreed to it
    model_id: str | None = None  # the one in use
    unrecorded: tuple[tuple[str, str], ...] = ()  # the id and name of each rated viewing that has no EEG
    has_real_eeg: bool = False  # in any of the viewer's viewings, rated or not

    def needs(self) -> tuple[str | None, ...]:
        viewings = (*self.viewings, *self.borrowed)
        inputs = ((one.features_id, one.tracks_id, one.words_id) for one in viewings)
        return self.model_id, *(job_id for job_ids in inputs for job_id in job_ids)


class TrainModel(LearningJob[TrainingReport], frozen=True, kw_only=True):
    RESULT = TrainingReport


class EvaluateModels(LearningJob[EvaluationReport], frozen=True, kw_only=True):
    RESULT = EvaluationReport


class CompareWithWords(LearningJob[Balance], frozen=True, kw_only=True):
    """The quick part of an evaluation. Its `favours` sets the viewer's balance of EEG and words."""

    RESULT = Balance


class CompareAudience(LearningJob[AudienceReport], frozen=True, kw_only=True):
    RESULT = AudienceReport


class ClassifyResponses(LearningJob[ResponsesReport], frozen=True, kw_only=True):
    """Judges the classifiers on the labelled events, and applies one, trained on them, to the others."""

    RESULT = ResponsesReport

    # For each viewing: times in the video with their labels, or None to use the recording's markers.
    events: tuple[tuple[tuple[float, bool | None], ...] | None, ...]
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    classifier: str
