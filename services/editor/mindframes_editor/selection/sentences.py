"""The pauses between the sentences of a transcript."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from mindframes_shared.spans import START
from mindframes_shared.timeline import Cue, Span

# A silence this long ends a sentence, with or without a full stop.
LONG_PAUSE_S = 2.5
# Anything longer is split at its best gap between cues.
MAX_SENTENCE_S = 30.0
# Automatic captions have no full stops, so there is no sentence to keep whole at the cost of a moment.
MAX_UNPUNCTUATED_S = 6.0

_CLOSERS = "\"'\u201d\u2019\u00bb\u00ab\u300d\u300f)] "
_FULL_STOPS = tuple(".!?\u2026\u3002\uff01\uff1f\u061f\u06d4\u0964\u1362\u266a")
_TITLE = re.compile(r"\b(?:Mrs?|Ms|Dr|Prof|St|vs|e\.g|i\.e)\.$")
_SOUND = re.compile(r"[\[(].*[\])]", re.DOTALL)


def sentence_pauses(transcript: Sequence[Cue], duration_s: float) -> list[Span]:
    """From the end of each sentence to the start of the next, and the silence at both ends of the video.

    Only cues have times, so a sentence that ends inside a cue runs on to the next one that ends with its cue.
    """
    cues = sorted((cue for cue in transcript if cue.start_s < duration_s), key=START)
    if not cues:
        return [Span(0, duration_s)]
    spoken_until_s = list(accumulate((cue.end_s for cue in cues), max))
    # Gap `i` follows cue `i`. Its length is negative where cues overlap.
    gaps = [Span(end_s, cue.start_s) for end_s, cue in zip(spoken_until_s, cues[1:], strict=False)]
    ends = [
        index
        for index, gap in enumerate(gaps)
        if gap.duration_s >= LONG_PAUSE_S
        or (gap.duration_s > -0.1 and _ends_sentence(cues[index].text, cues[index + 1].text))
    ]

    unchecked = list(pairwise([-1, *ends, len(gaps)]))
    while unchecked:
        before, last = unchecked.pop()
        longest_s = MAX_SENTENCE_S if _has_full_stop(cues[last].text) else MAX_UNPUNCTUATED_S
        if last - before > 1 and cues[last].end_s - cues[before + 1].start_s > longest_s:
            # Among the middle half, which keeps the parts even and the work at n log n.
            quarter = (last - before) // 4
            middle = range(before + 1 + quarter, last - quarter)
            split = max(middle, key=lambda i: (_has_full_stop(cues[i].text), gaps[i].duration_s))
            ends.append(split)
            unchecked += [(before, split), (split, last)]

    between = [Span(min(gaps[index].start_s, gaps[index].end_s), gaps[index].end_s) for index in sorted(ends)]
    return [Span(0, max(0, cues[0].start_s)), *between, Span(min(spoken_until_s[-1], duration_s), duration_s)]


def _ends_sentence(text: str, following: str) -> bool:
    if _SOUND.fullmatch(text.strip()):
        return True
    text = text.rstrip().rstrip(_CLOSERS)
    trails_off = text.endswith(("...", "\u2026")) and following.lstrip(". \u2026")[:1].islower()
    return _has_full_stop(text) and not trails_off and not _TITLE.search(text)


def _has_full_stop(text: str) -> bool:
    return text.rstrip().rstrip(_CLOSERS).endswith(_FULL_STOPS)
