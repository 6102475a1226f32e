"""The classifier worker: gathers features, scores viewings, and learns from them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mindframes_classifier.models.files import load_model
from mindframes_classifier.scoring.score import score_viewing
from mindframes_shared.bus.subscriptions import Context, Subscription, in_batches, on_first_use, one_by_one
from mindframes_shared.contracts.learning import (
    MODEL,
    ClassifyResponses,
    CompareAudience,
    CompareWithWords,
    EvaluateModels,
    TrainModel,
)
from mindframes_shared.contracts.recordings import (
    LIVE_FEATURES,
    LIVE_ORIGIN,
    SAMPLES,
    Annotations,
    LiveFeatures,
    RecordingSummary,
    ScoreViewing,
    StoredFeatures,
)
from mindframes_shared.domain.eeg.features import FEATURES_DTYPE, Features
from mindframes_shared.domain.playback import steady_playback, unaligned
from mindframes_shared.runtime.settings import Settings
from mindframes_shared.storage.inputs import in_recording_time, load_content
from mindframes_shared.storage.store import Storage


def subscriptions(_settings: Settings) -> list[Subscription]:
    learning = {
        TrainModel: "train",
        EvaluateModels: "judge",
        CompareWithWords: "weigh",
        CompareAudience: "compare",
        ClassifyResponses: "classify",
    }
    return [
        in_batches([LiveFeatures], append_live_features, size=1000),
        one_by_one({StoredFeatures: gather_features}, concurrency=8),  # mostly waiting for the disk
        one_by_one({ScoreViewing: score}),
        one_by_one(
            {kind: on_first_use(f"{__package__}.handlers.learning:{name}") for kind, name in learning.items()}
        ),
    ]


def append_live_features(messages: Sequence[LiveFeatures], context: Context) -> None:
    for message in messages:
        # The folder is gone if the recording has just been erased.
        with (
            suppress(FileNotFoundError),
            (context.storage.job(message.job_id) / LIVE_FEATURES).open("ab") as file,
        ):
            # A full disk may have torn the last row; padding it keeps the later ones in step.
            file.write(b"\xff" * (-file.tell() % FEATURES_DTYPE.itemsize) + message.rows.tobytes())


def gather_features(part: StoredFeatures, context: Context) -> None:
    context.storage.write_part(part.job_id, part.index, part.rows)
    with context.storage.all_parts(part.job_id, part.total, Features) as parts:
        if parts:
            context.storage.finish(part.job_id, np.concatenate(parts))


def score(job: ScoreViewing, context: Context) -> None:
    storage = context.storage
    if job.features_id:
        summary = storage.result(job.recording_id, RecordingSummary)
        features, origin_unix_s, simulated = (
            storage.result(job.features_id, Features),
            summary.origin_unix_s,
            summary.simulated,
        )
        caveats = storage.read(job.recording_id, SAMPLES, Annotations).caveats
        if job.events == steady_playback():
            caveats += unaligned(summary.duration_s, job.duration_s)
    else:
        features, caveats = _live_features(storage, job.recording_id), ()
        origin_unix_s, simulated = storage.read(job.recording_id, LIVE_ORIGIN, tuple[float, bool])
    model = load_model(storage.job(job.model_id) / MODEL) if job.model_id else None
    scores = score_viewing(
        features,
        in_recording_time(job.events, origin_unix_s),
        duration_s=job.duration_s,
        interval_s=job.interval_s,
        model=model if model and model.may_score(simulated=simulated) else None,
        content=load_content(storage, job.tracks_id),
        simulated=simulated,
    )
    storage.finish(job.job_id, replace(scores, caveats=(*caveats, *scores.caveats)))


def _live_features(storage: Storage, recording_id: str) -> Features:
    """As delivered, less any torn row. Scoring puts them in order and takes each second once."""
    path = storage.job(recording_id) / LIVE_FEATURES
    rows = np.fromfile(path, FEATURES_DTYPE) if path.exists() else np.empty(0, FEATURES_DTYPE)
    features: Features = rows[np.isfinite(rows["start_s"])]
    return features
