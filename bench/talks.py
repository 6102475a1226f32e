"""Transcripts whose important sentences are marked, and the lift of a reel over chance."""

import csv
import gzip
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mindframes_shared.domain.spans import clip, total_s
from mindframes_shared.domain.timeline import Cue, Span


@dataclass(frozen=True)
class LabelledTalk:
    name: str
    cues: tuple[Cue, ...]
    important: list[Span]
    labelled: list[Span]
    slides_s: list[float]

    @property
    def duration_s(self) -> float:
        return self.cues[-1].end_s + 1

    @property
    def team(self) -> str:
        """The same people hold the meetings whose names begin alike."""
        return self.name[:6]


def read_talks(folder: Path) -> list[LabelledTalk]:
    """Gzipped tables of `start_s`, `end_s`, `text`, `important` (1, 0 or blank) and `slide`."""
    return [_read_talk(path) for path in sorted(folder.glob("*.csv.gz"))]


def _read_talk(path: Path) -> LabelledTalk:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    cues = tuple(Cue(float(row["start_s"]), float(row["end_s"]), row["text"]) for row in rows)
    return LabelledTalk(
        path.name.partition(".")[0],
        cues,
        [cue for cue, row in zip(cues, rows, strict=True) if row["important"] == "1"],
        [cue for cue, row in zip(cues, rows, strict=True) if row["important"]],
        [cues[n].start_s for n in range(1, len(rows)) if rows[n]["slide"] != rows[n - 1]["slide"]],
    )


def kept_and_expected_s(talk: LabelledTalk, moments: Sequence[Span]) -> tuple[float, float]:
    """The important time in the moments, and in as much labelled time chosen at random."""
    important_s, labelled_s = (
        sum(total_s(clip(spans, moment)) for moment in moments) for spans in (talk.important, talk.labelled)
    )
    return important_s, labelled_s * total_s(talk.important) / (total_s(talk.labelled) or 1)
