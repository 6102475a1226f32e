"""From a transcript to ranked passages, with no model to download.

The steps are `tokens`, `sentences`, `asides`, `worth`, `boundaries` and `segmenting`; `passages` joins them.
"""

import math
from collections.abc import Sequence

from mindframes_editor.selection.words.passages import REPEAT, WORDLESS, Talk, read_talk, repeats
from mindframes_shared.domain.balance import WordTrack
from mindframes_shared.domain.timeline import Cue


def word_track(transcript: Sequence[Cue], duration_s: float) -> WordTrack:
    return track_of(read_talk(transcript, duration_s), duration_s)


def track_of(talk: Talk, duration_s: float) -> WordTrack:
    track = [WORDLESS] * math.ceil(duration_s)
    ranked = sorted(talk.passages, key=lambda passage: -passage.worth)
    for passage, is_repeat in zip(ranked, repeats([passage.terms for passage in ranked]), strict=True):
        for second in range(int(passage.start_s), min(math.ceil(passage.end_s), len(track))):
            track[second] = min(passage.worth, REPEAT) if is_repeat else passage.worth
    return track
