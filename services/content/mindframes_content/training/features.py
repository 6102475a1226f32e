"""Samples through the same frozen models, and the same decoding, as a video under analysis."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL.Image import Image

from mindframes_content import models
from mindframes_content.tracks.analysis import embed_seconds
from mindframes_content.tracks.encoder import embed
from mindframes_content.tracks.heads import Floats
from mindframes_content.tracks.pictures import picture_at, pictures_each_second, read_picture, seconds_in
from mindframes_content.training.samples import Sample
from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.timeline import Span
from mindframes_shared.media.probe import probe
from mindframes_shared.runtime.progress import Progress, ignore, with_progress


def sample_features(
    samples: Sequence[Sample], role: models.Role = "picture", progress: Progress = ignore
) -> Floats:
    """(n_samples, n_features). A clip's are the mean over its seconds, and each file is decoded once."""
    stills = [at for at, sample in enumerate(samples) if sample.is_picture]
    clips: dict[Path, list[int]] = defaultdict(list)
    for at, sample in enumerate(samples):
        if not sample.is_picture:
            clips[sample.path].append(at)

    def computed() -> Iterator[tuple[int, Floats]]:
        yield from zip(stills, embed((read_picture(samples[at].path) for at in stills), role), strict=True)
        for path, members in clips.items():
            yield from zip(
                members, _span_means(path, [samples[at].span for at in members], role), strict=True
            )

    features = dict(with_progress(computed(), len(samples), progress))
    return np.stack([features[at] for at in range(len(samples))])


def _span_means(clip: Path, spans: Sequence[Span | None], role: models.Role) -> list[Floats]:
    duration_s = probe(clip).duration_s
    ranges = [seconds_in(_within(clip, span, duration_s)) for span in spans]
    seconds = range(min(part.start for part in ranges), max(part.stop for part in ranges))
    (features,) = embed_seconds(pictures_each_second(clip, seconds), seconds, [role])
    return [features[part.start - seconds.start : part.stop - seconds.start].mean(0) for part in ranges]


def sample_picture(sample: Sample) -> Image:
    """The picture itself, or the middle of the clip."""
    if sample.is_picture:
        return read_picture(sample.path)
    span = _within(sample.path, sample.span, probe(sample.path).duration_s)
    return picture_at(sample.path, (span.start_s + span.end_s) / 2)


def _within(clip: Path, span: Span | None, duration_s: float) -> Span:
    if span and span.start_s >= duration_s:
        raise InputError(
            f"{clip.name} ends at {duration_s:g} s, before a label at {span.start_s:g} s; correct the label."
        )
    return Span(span.start_s, min(span.end_s, duration_s)) if span else Span(0, duration_s)
