"""`python -m bench.words TALKS`: the lift of `reel --by words` on the folders `meetings` and `lectures`.

The weights are fitted on meetings, so each team's meetings are ranked with weights fitted on other teams.
"""

import re
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from bench.fit_words import fit
from bench.harness import table
from bench.talks import LabelledTalk, kept_and_expected_s, read_talks
from mindframes_editor.selection.select import select_moments
from mindframes_editor.selection.words import passages
from mindframes_shared.domain.choice import Choice
from mindframes_shared.domain.spans import total_s
from mindframes_shared.domain.timeline import Content, Cue, Moment

FOLDS = 6
IN_VIEW = 70  # the lectures that were looked at while the passages' constants were chosen
CAPTION_WORDS = 7
Reel = tuple[LabelledTalk, Sequence[Moment]]


def reel_of(talk: LabelledTalk) -> Reel:
    content = Content(transcript=talk.cues)
    return talk, select_moments(Choice(by="words"), talk.duration_s, None, content=content).moments


def cross_validated(talks: Sequence[LabelledTalk]) -> list[Reel]:
    teams, reels = sorted({talk.team for talk in talks}), []
    for held_out in (teams[fold::FOLDS] for fold in range(FOLDS)):
        model = fit([talk for talk in talks if talk.team not in held_out])
        with patch.object(passages, "weights", return_value=model):
            reels += [reel_of(talk) for talk in talks if talk.team in held_out]
    return reels


def as_automatic_captions(talk: LabelledTalk) -> LabelledTalk:
    """Without punctuation or capitals, in cues that take no notice of sentences and leave no gaps."""
    timed = [
        (cue.start_s + cue.duration_s * place / len(words), word)
        for cue in talk.cues
        for words in [re.sub(r"[^\w\s']", "", cue.text.lower()).split()]
        for place, word in enumerate(words)
    ]
    lines = [timed[first : first + CAPTION_WORDS] for first in range(0, len(timed), CAPTION_WORDS)]
    ends_s = [*(line[0][0] for line in lines[1:]), talk.cues[-1].end_s]
    cues = (
        Cue(line[0][0], end_s, " ".join(word for _, word in line))
        for line, end_s in zip(lines, ends_s, strict=True)
    )
    return replace(talk, cues=tuple(cues))


def row(name: str, reels: Sequence[Reel]) -> list[str]:
    sums = np.array([kept_and_expected_s(*reel) for reel in reels])
    resampled = sums[np.random.default_rng(0).integers(len(sums), size=(2000, len(sums)))].sum(axis=1)
    low, high = np.percentile(resampled[:, 0] / resampled[:, 1], [2.5, 97.5])
    lengths_s = np.percentile([moment.duration_s for _, moments in reels for moment in moments], [5, 50, 95])
    errors = [
        abs(total_s(moments) / (0.2 * talk.duration_s) - 1)
        for talk, moments in reels
        if talk.duration_s >= 600
    ]
    return [
        f"{len(reels)} {name}",
        f"{sums[:, 0].sum() / sums[:, 1].sum():.2f} ({low:.2f} to {high:.2f})",
        "{1:.0f} s ({0:.0f} to {2:.0f})".format(*lengths_s),
        f"{max(errors):.0%}",
    ]


def main(folder: Path) -> None:
    lectures, began_s = read_talks(folder / "lectures"), time.process_time()
    reels = list(map(reel_of, lectures))
    hours = sum(talk.duration_s for talk in lectures) / 3600
    print(f"{(time.process_time() - began_s) / hours:.2f} s of CPU for an hour of words")
    rows = [
        row("meetings", cross_validated(read_talks(folder / "meetings"))),
        row("lectures", reels),
        row("of those, not in view while tuning", reels[IN_VIEW:]),
        row("lectures, as automatic captions", [reel_of(as_automatic_captions(talk)) for talk in lectures]),
    ]
    print(
        table(
            [
                "Talks",
                "Lift (95% interval)",
                "A moment: median (5th to 95th percentile)",
                "Worst miss of the length",
            ],
            rows,
        )
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
