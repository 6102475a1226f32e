"""The one way from a viewing and a person's choices to a reel's moments, for the command and the server."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from mindframes_editor.cutting.plan import copy_points
from mindframes_editor.cutting.reel import cut_reel
from mindframes_editor.selection.edges import CutPoints
from mindframes_editor.selection.moments import choose_moments
from mindframes_editor.selection.ranking import rank_by
from mindframes_editor.selection.sentences import sentence_pauses
from mindframes_editor.wording import chapters_of
from mindframes_shared.choice import Choice, Edges, Selection, parse_length
from mindframes_shared.errors import InputError
from mindframes_shared.spans import clip
from mindframes_shared.timeline import INTERVAL_S, Content, Cue, Edits, Moment, Scores, Span


def select_moments(
    choice: Choice,
    duration_s: float,
    scores: Scores | None,
    *,
    source: Path | None = None,
    suffix: str = ".mp4",
    edits: Edits = Edits(),  # noqa: B008
    content: Content = Content(),  # noqa: B008
    interval_s: float = INTERVAL_S,
) -> Selection:
    """Choose the moments. `scores` is None with no recording, and `source` is None for a linked video.

    What is learnt from `source` is remembered, so that trying another length reads nothing.
    """
    whole = Span(0, duration_s)
    ranked = rank_by(choice, scores, content, duration_s, interval_s)
    ranked = replace(
        ranked,
        watched=tuple(clip(ranked.watched, whole)),
        marks_s=tuple(mark_s for mark_s in ranked.marks_s if 0 <= mark_s <= duration_s),
    )
    kept = (replace(m, start_s=max(m.start_s, 0), end_s=min(m.end_s, duration_s)) for m in edits.kept)
    edits = replace(edits, kept=tuple(replace(moment, origin="viewer") for moment in kept))

    edges = choice.edges if choice.edges != "auto" else "sentences" if content.transcript else "keyframes"
    points = CutPoints(
        keyframes_s(source, suffix) if source else (), _pauses(edges, source, content.transcript, duration_s)
    )
    moments = choose_moments(ranked, parse_length(choice.length), points, edits, missed=choice.missed)
    copyable = set(points.keyframes_s if points.pauses is None else ())
    exact = tuple(moment.origin == "viewer" or moment.start_s not in copyable for moment in moments)
    return Selection(moments, exact, ranked, edges, content.transcript)


def cut_selection(
    selection: Selection,
    source: Path,
    output: Path,
    *,
    reencode: bool = False,
    progress: Callable[[float], None] | None = None,
) -> tuple[Moment, ...]:
    """Write the reel, with a chapter for each moment and its subtitles. Returns the moments as cut."""
    spans = cut_reel(
        source,
        selection.moments,
        output,
        exact=selection.exact,
        reencode=reencode,
        chapters=chapters_of(selection.moments, selection.transcript),
        subtitles=selection.transcript,
        progress=progress,
    )
    return as_cut(selection.moments, spans)


def as_cut(moments: Sequence[Moment], spans: Sequence[Span]) -> tuple[Moment, ...]:
    pairs = zip(moments, spans, strict=True)
    return tuple(replace(moment, start_s=span.start_s, end_s=span.end_s) for moment, span in pairs)


def keyframes_s(source: Path, suffix: str) -> Sequence[float]:
    return _keyframes_s(source, source.stat().st_mtime_ns, suffix)


def _pauses(
    edges: Edges, source: Path | None, transcript: Sequence[Cue], duration_s: float
) -> Sequence[Span] | None:
    if edges == "sentences":
        if not transcript:
            raise InputError(
                "Whole sentences need a transcript; put subtitles beside the video, "
                "have it transcribed, or choose `speech` edges."
            )
        return sentence_pauses(transcript, duration_s)
    if edges == "speech":
        if source is None:
            raise InputError("The sound of a linked video cannot be heard from here; choose other edges.")
        return _speech_pauses(source, source.stat().st_mtime_ns, duration_s)
    return None


# `_version` is part of the key alone: a file that was replaced is read again.
@lru_cache(maxsize=16)
def _keyframes_s(source: Path, _version: int, suffix: str) -> Sequence[float]:
    return copy_points(source, suffix)


@lru_cache(maxsize=16)
def _speech_pauses(source: Path, _version: int, duration_s: float) -> Sequence[Span] | None:
    from mindframes_editor.selection.speech import speech_pauses

    return speech_pauses(source, duration_s)
