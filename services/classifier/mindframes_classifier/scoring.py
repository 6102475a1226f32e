"""Features and a playback log in, a score for each interval of the video out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mindframes_classifier.drift import Drift
from mindframes_classifier.evidence import evidence_for, reasons_of
from mindframes_classifier.models.model import CONTENT_KINDS, INDEX, INPUTS, Model, as_matrix
from mindframes_classifier.ranking import demoted, stands_out, to_scores
from mindframes_classifier.trust import trust_of
from mindframes_classifier.viewing import Viewing, covered_s
from mindframes_shared.features import Features
from mindframes_shared.limits import MAX_VIDEO_S
from mindframes_shared.playback import Playback, rewinds
from mindframes_shared.spans import merge, tile
from mindframes_shared.timeline import INTERVAL_S, Content, Interval, PlaybackEvent, Scores, Span
from mindframes_shared.trust import stood_out

N_PARTS = 4  # long enough that neighbours share little of a filter's state, or of one artefact
REWIND_LOG_ODDS = 1.0  # about two deviations of the untrained score
FULL_REWIND_S = 8  # seeing this much of an interval again earns all of that


def score_viewing(
    features: Features,
    events: Sequence[PlaybackEvent],
    *,
    duration_s: float | None,
    interval_s: float = INTERVAL_S,
    model: Model | None = None,
    content: Content | None = None,
    simulated: bool = False,
) -> Scores:
    """Score the video from 0 to `duration_s`, or else to where playback ends. Without a model, use `index`.

    A viewing that is still under way is scored against what there is of it.
    """
    model = model or INDEX
    playback = Playback.of(events)
    runs, spans = lay_out(features, playback, duration_s, interval_s)
    viewing = Viewing.of(features, playback, spans, content)
    watched = tuple(merge(runs))
    played = covered_s(spans, watched) >= viewing.enough_s
    intervals = [
        Interval(span.start_s, span.end_s, None, signal="unusable" if was_played else "unwatched")
        for span, was_played in zip(spans, played, strict=True)
    ]
    trust = 0.0
    if viewing.usable.any():
        trust = _trust(viewing, model)
        intervals = _scored(intervals, viewing, model, rewinds(runs), trust)
    marks_s = tuple(mark_s for mark_s in playback.marks_s if duration_s is None or mark_s < duration_s + 1)
    return Scores(tuple(intervals), watched, model.name, marks_s, simulated, trust)


def lay_out(
    features: Features, playback: Playback, duration_s: float | None, interval_s: float
) -> tuple[list[Span], list[Span]]:
    """The video that played while the recording ran, in the order seen, and the video's intervals."""
    starts_s = features["start_s"]
    recorded = Span(float(starts_s.min()), float(starts_s.max()) + 1) if len(starts_s) else Span(0, 0)
    runs = playback.runs(recorded, MAX_VIDEO_S if duration_s is None else duration_s)
    end_s = max((run.end_s for run in runs), default=0.0) if duration_s is None else duration_s
    return runs, tile(Span(0.0, end_s), interval_s)


def _trust(viewing: Viewing, model: Model) -> float:
    parts = viewing.in_parts(N_PARTS)
    if not parts.usable.any():
        return 0.0
    inputs = as_matrix(INPUTS[model.recipe](parts), model.columns, len(parts.spans))
    reasons = reasons_of(model, inputs, parts.baseline)
    of_eeg = sum(
        (terms for kind, terms in reasons.items() if kind not in CONTENT_KINDS), np.zeros(len(inputs))
    )
    known = parts.usable.reshape(-1, N_PARTS) & viewing.baseline[:, None]
    log_odds = of_eeg.reshape(known.shape) * known
    means = log_odds.sum(axis=1) / np.maximum(known.sum(axis=1), 1)
    trend = Drift.fit(means, viewing.times_s, known.any(axis=1)).trend(means)
    return trust_of(np.where(known, log_odds - trend[:, None], np.nan))


def _scored(
    intervals: list[Interval], viewing: Viewing, model: Model, rewound: Sequence[Span], trust: float
) -> list[Interval]:
    columns = INPUTS[model.recipe](viewing)
    inputs = as_matrix(columns, model.columns, len(intervals))
    reasons = reasons_of(model, inputs, viewing.baseline)
    believed = model.log_odds(inputs)
    drift = Drift.fit(believed, viewing.times_s, viewing.baseline)
    reasons = {kind: drift.removed_from(terms) for kind, terms in reasons.items()}
    reasons["rewind"] = REWIND_LOG_ODDS * np.minimum(covered_s(viewing.spans, rewound) / FULL_REWIND_S, 1)
    believed = drift.removed_from(believed) + reasons["rewind"]
    log_odds = demoted(believed, viewing)
    reasons["disturbance"] = log_odds - believed

    # The published method gives a verdict of its own.
    interested = log_odds > 0 if model.recipe == "classic" else stands_out(log_odds, viewing.baseline)
    interested &= (viewing.disturbance < 1) & stood_out(trust)
    if not stood_out(trust):
        reasons = {
            kind: reasons[kind] for kind in reasons if kind in (*CONTENT_KINDS, "rewind", "disturbance")
        }
    blended = any(name in columns for name in model.content_columns)
    return [
        replace(
            interval,
            score=float(score),
            interested=bool(interested[row]),
            signal="good",
            basis="blend" if blended else "eeg",
            evidence=evidence_for(reasons, row),
        )
        if viewing.usable[row]
        else interval
        for row, (interval, score) in enumerate(zip(intervals, to_scores(log_odds), strict=True))
    ]
