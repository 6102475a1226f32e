"""Scores from what the video itself holds: alone, blended with the recording's, or filling its holes."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from mindframes_shared.choice import Choice
from mindframes_shared.errors import InputError
from mindframes_shared.spans import tile
from mindframes_shared.timeline import INTERVAL_S, Content, Evidence, Interval, Scores, Span

INTERESTED_FROM = 0.8  # the top fifth, as for the recording's scores
EEG_WEIGHT = 0.5  # in a blend; the tracks share the rest

_WORDS = {
    "arousal": ("The pictures are calmer than in most of the video", "The pictures are stirring"),
    "memorability": ("The pictures are easier to forget than most", "The pictures are likely to stick"),
}
_FILLED = Evidence("content_fill", 0.0, "No usable signal here, so the video's content stands in")


def rank_by(
    choice: Choice, scores: Scores | None, content: Content, duration_s: float, interval_s: float = INTERVAL_S
) -> Scores:
    """The scores that `choice` asks for. `Interval.basis` says what each one rests on."""
    if scores is None and choice.missed:
        raise InputError("What you missed is judged by your attention; give a recording too.")
    if scores is not None and not choice.needs_content(scores):
        return scores

    tracks = {"arousal": content.arousal, "memorability": content.memorability}
    if choice.by in tracks:
        tracks = {choice.by: tracks[choice.by]}
    if not all(tracks.values()):
        raise InputError(f"The video's {' and '.join(tracks)} must be known for this reel; analyse it first.")

    viewing = scores or _whole_video(duration_s, interval_s)
    watched = [interval for interval in viewing.intervals if interval.signal != "unwatched"]
    judged = _by_content(watched, tracks)
    if scores is not None and choice.by == "interest":
        judged = _filled(watched, judged)
    elif scores is not None and choice.by == "blend":
        judged = _blended(watched, judged)

    by_start = {interval.start_s: interval for interval in judged}
    uses_eeg = scores is not None and choice.by in ("interest", "blend")
    return replace(
        viewing,
        intervals=tuple(by_start.get(interval.start_s, interval) for interval in viewing.intervals),
        model=viewing.model if uses_eeg else "+".join(tracks),
    )


def _whole_video(duration_s: float, interval_s: float) -> Scores:
    whole = Span(0.0, duration_s)
    intervals = tuple(Interval(span.start_s, span.end_s, None) for span in tile(whole, interval_s))
    return Scores(intervals, (whole,), model="")


def _by_content(intervals: Sequence[Interval], tracks: dict[str, list[float]]) -> list[Interval]:
    ranks = {name: _ranks([_mean_in(span, track) for span in intervals]) for name, track in tracks.items()}
    combined = _ranks([fmean(row) for row in zip(*ranks.values(), strict=True)])
    return [
        replace(
            interval,
            score=score,
            interested=score >= INTERESTED_FROM,
            basis="content",
            evidence=tuple(
                Evidence(name, 2 * ranks[name][index] - 1, _WORDS[name][ranks[name][index] >= 0.5])
                for name in tracks
            ),
        )
        for index, (interval, score) in enumerate(zip(intervals, combined, strict=True))
    ]


def _filled(by_eeg: Sequence[Interval], by_content: Sequence[Interval]) -> list[Interval]:
    """A filled interval takes the recording's score of the same rank, so that the two compare."""
    scale = sorted(interval.score for interval in by_eeg if interval.score is not None)

    def stand_in(interval: Interval) -> Interval:
        score = scale[int((interval.score or 0) * len(scale))] if scale else interval.score
        return replace(interval, score=score, evidence=(_FILLED, *interval.evidence))

    return [
        eeg if eeg.score is not None else stand_in(other)
        for eeg, other in zip(by_eeg, by_content, strict=True)
    ]


def _blended(by_eeg: Sequence[Interval], by_content: Sequence[Interval]) -> list[Interval]:
    eeg_ranks = iter(_ranks([interval.score for interval in by_eeg if interval.score is not None]))
    # Where the signal was unusable, the recording counts as middling: neither for nor against.
    mixed = [
        EEG_WEIGHT * (0.5 if eeg.score is None else next(eeg_ranks)) + (1 - EEG_WEIGHT) * (other.score or 0)
        for eeg, other in zip(by_eeg, by_content, strict=True)
    ]
    return [
        replace(
            other,
            score=score,
            interested=score >= INTERESTED_FROM,
            basis="content" if eeg.score is None else "blend",
            evidence=(*((_FILLED,) if eeg.score is None else eeg.evidence), *other.evidence),
        )
        for eeg, other, score in zip(by_eeg, by_content, _ranks(mixed), strict=True)
    ]


def _mean_in(span: Span, track: Sequence[float]) -> float:
    # The sound may outlast the picture, and so the track.
    return fmean(track[int(span.start_s) : math.ceil(span.end_s)] or track[-1:])


def _ranks(values: Sequence[float]) -> list[float]:
    """Between 0 and 1, exclusive; equal values share a rank."""
    order = sorted(values)
    return [(bisect_left(order, value) + bisect_right(order, value)) / (2 * len(order)) for value in values]
