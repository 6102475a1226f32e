"""A reel described, for people and for programs."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import accumulate
from typing import Any

from mindframes_editor.wording import words_of
from mindframes_shared.spans import merge, total_s
from mindframes_shared.timeline import Cue, Moment, Scores, Span
from mindframes_shared.times import format_time

# A recording that stops this near the video's end covers it, as far as anyone cares.
COVERAGE_SLACK_S = 2.0
MAX_SPANS_NAMED = 5


def summarize(moments: Sequence[Moment], duration_s: float, *, missed: bool = False) -> str:
    count = f"{len(moments)} moment{'s' if len(moments) != 1 else ''}{' that you missed' if missed else ''}"
    return f"{count}, {format_time(total_s(moments))} of {format_time(duration_s)}."


def caveats(scores: Scores, duration_s: float) -> list[str]:
    """What a reader must know about where the scores came from."""
    said = []
    if scores.simulated:
        said.append("The recording is simulated, so these moments say nothing about anyone's interest.")
    watched = merge(scores.watched, COVERAGE_SLACK_S)
    if total_s(watched) < duration_s - COVERAGE_SLACK_S:
        said.append(f"The recording covers only {_name(watched)} of the video's {format_time(duration_s)}.")
    bases = [interval.basis for interval in scores.intervals if interval.score is not None]
    if set(bases) == {"content"}:
        said.append("The moments were chosen from the video's content, not from your EEG.")
    elif "blend" in bases:
        said.append("The scores blend your EEG with the video's content.")
    elif bases == ["eeg"]:
        said.append("Only one interval has a score, so the EEG had nothing to choose between.")
    unusable = [interval for interval in scores.intervals if interval.signal == "unusable"]
    if unusable and set(bases) != {"content"}:
        outcome = "the video's content stands in there" if "content" in bases else "that has no score"
        said.append(f"The signal was unusable in {_name(merge(unusable))}; {outcome}.")
    return said


def as_data(
    moments: Sequence[Moment], scores: Scores, transcript: Sequence[Cue], duration_s: float
) -> dict[str, Any]:
    starts_s = accumulate((moment.duration_s for moment in moments), initial=0.0)
    return {
        "duration_s": duration_s,
        "reel_s": round(total_s(moments), 6),
        "model": scores.model,
        "simulated": scores.simulated,
        "caveats": caveats(scores, duration_s),
        "moments": [
            {**asdict(moment), "reel_start_s": round(start_s, 6), "words": words}
            for moment, words, start_s in zip(moments, words_of(moments, transcript), starts_s, strict=False)
        ],
        "watched": [asdict(span) for span in scores.watched],
        "intervals": [asdict(interval) for interval in scores.intervals],
    }


def _name(spans: Sequence[Span]) -> str:
    named = [f"{format_time(span.start_s)}-{format_time(span.end_s)}" for span in spans[:MAX_SPANS_NAMED]]
    rest = spans[MAX_SPANS_NAMED:]
    return ", ".join(named) + (f" and {format_time(total_s(rest))} more" if rest else "") if named else "none"
