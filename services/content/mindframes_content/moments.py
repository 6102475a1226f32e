"""One moment in depth: its caption, how well it will stick, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mindframes_content import models
from mindframes_content.captions.mood import DEFAULT_WEIGHT
from mindframes_content.captions.vocabulary import emotions_in
from mindframes_content.tracks.analysis import embed_seconds
from mindframes_content.tracks.heads import SHIPPED, Floats, load_head, own_folder
from mindframes_content.tracks.lime import explain_picture, explain_words, paint
from mindframes_content.tracks.pictures import picture_at, pictures_each_second, seconds_in
from mindframes_shared.contracts.reports.captions import ExplanationReport
from mindframes_shared.contracts.versions import code_version
from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.timeline import Span
from mindframes_shared.domain.times import format_time
from mindframes_shared.media.probe import probe
from mindframes_shared.runtime.progress import Progress, ignore, share_of, with_progress


@dataclass(frozen=True)
class Description(Span):
    picture_s: float  # the time of its most typical picture, which the captions describe
    caption: str
    plain_caption: str
    emotion: str | None  # one of the 34, if the caption has an emotion word
    valence: float
    arousal: float
    memorability: float  # the fusion of the two below
    picture_memorability: float
    text_memorability: float


@dataclass(frozen=True)
class Explanation(ExplanationReport):
    picture_jpeg: bytes  # regions that help are bright and outlined, and the rest is dimmed


def describe_moments(
    video: Path,
    spans: Sequence[Span],
    *,
    emotion_weight: float = DEFAULT_WEIGHT,
    progress: Progress = ignore,
) -> list[Description]:
    """Several at once are quicker than one by one. An `emotion_weight` of 0 gives plain facts."""
    check_weight(emotion_weight)
    models.require_extra()
    if not spans:
        return []
    duration_s = probe(video).duration_s
    looks = [
        _look(video, span, duration_s) for span in with_progress(spans, len(spans), share_of(progress, 0, 2))
    ]
    features = np.stack([mean for _, mean in looks])

    from mindframes_content.captions.writing import write_captions
    from mindframes_content.tracks.text import embed_texts

    pictures = (picture_at(video, time_s) for time_s, _ in looks)
    captions = list(
        write_captions(
            with_progress(pictures, len(spans), share_of(progress, 1, 2)), features, emotion_weight
        )
    )
    valence, arousal = (load_head(name).predict(features).clip(-1, 1) for name in ("valence", "arousal"))
    memorability = predict_memorability(features, embed_texts([caption.plain for caption in captions]))
    numbers = np.column_stack([valence, arousal, *memorability.values()]).astype(float).round(4).tolist()
    return [
        Description(
            span.start_s,
            span.end_s,
            time_s,
            caption.text,
            caption.plain,
            next(iter(emotions_in(caption.text)), None),
            *row,
        )
        for span, (time_s, _), caption, row in zip(spans, looks, captions, numbers, strict=True)
    ]


def explain_moment(video: Path, description: Description, *, progress: Progress = ignore) -> Explanation:
    """LIME on the picture and on the plain caption."""
    models.require_extra()
    picture = picture_at(video, description.picture_s)
    regions, weights = explain_picture(picture, progress)
    return Explanation(regions, explain_words(description.plain_caption), paint(picture, weights))


def predict_memorability(picture_features: Floats, text_features: Floats) -> dict[str, Floats]:
    picture = load_head("memorability").predict(picture_features).clip(0, 1)
    text = load_head("memorability-text").predict(text_features).clip(0, 1)
    fused = load_head("memorability-fusion").predict(np.column_stack([picture, text]))
    return {"fused": fused, "picture": picture, "text": text}


def check_weight(emotion_weight: float) -> None:
    if not 0 <= emotion_weight <= 1:
        raise InputError(
            f"An emotion weight of {emotion_weight:g} is out of range; give 0 (plain facts) to 1."
        )


def moments_version() -> str:
    """For cache keys."""
    sources = (models.source("picture"), models.source("caption"), models.source("text"))
    return models.fingerprint(str(code_version("CaptionReel")), *sources, SHIPPED, own_folder() or "none")


def _look(video: Path, span: Span, duration_s: float) -> tuple[float, Floats]:
    """The time of the span's most typical picture, and the span's mean features."""
    if not 0 <= span.start_s < min(span.end_s, duration_s):
        raise InputError(
            f"{span.start_s:g} to {span.end_s:g} s is not a stretch of {video.name}; "
            f"give a start before the end, within its {format_time(duration_s)}."
        )
    span = Span(span.start_s, min(span.end_s, duration_s))
    touched = seconds_in(span)
    # A second counts if its middle is inside, so that a sliver of the next shot does not.
    seconds = range(round(span.start_s + 1e-6), round(span.end_s + 1e-6)) or touched[:1]
    (features,) = embed_seconds(pictures_each_second(video, seconds), seconds, ["picture"])
    mean = features.mean(0)
    typical_s = seconds[int((features @ mean).argmax())] + 0.5
    return round(max(min(typical_s, span.end_s - 0.001), span.start_s), 3), mean
