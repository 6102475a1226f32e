"""A transcript word by word, each with its time and its place in its cue.

In a script with no spaces to go by, each character is a token.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from mindframes_shared.domain.spans import START
from mindframes_shared.domain.timeline import Cue
from mindframes_shared.formats.text import UNSPACED

_WIDE_STOPS = "\u3002\uff01\uff1f"
_TOKEN = re.compile(
    # What is heard and not said: [Music], (applause), a note, or the >> of a new speaker.
    r"(?P<sound>(?<!\S)(?:\[[^\]]{3,40}\]"
    r"|\((?i:[a-z ]*(?:music|laugh|applause|inaudible)[a-z ]*)\))|[\u266a\u266b]+|>>+)"
    rf"|[{UNSPACED}][^\w\s]*|[^\s{UNSPACED}{_WIDE_STOPS}]+[{_WIDE_STOPS}]*"
)
_AROUND_WORD = re.compile(r"^[\W_]+|(?<=[^\W_])[\W_]+$")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")


class Token(NamedTuple):
    text: str  # as written, with its punctuation
    word: str  # in lower case, without it
    start_s: float
    end_s: float
    cue: int
    offset: int  # in the cue's text
    timed: bool  # the source gave its start; otherwise that is estimated from its place in the cue


def in_order(transcript: Sequence[Cue], duration_s: float) -> list[Cue]:
    return sorted((cue for cue in transcript if cue.start_s < duration_s), key=START)


def tokenize(cues: Sequence[Cue], duration_s: float) -> list[Token]:
    """`cues` are in order. Rolling captions stay on show too long, so a cue ends when the next begins."""
    next_starts_s = [*(cue.start_s for cue in cues[1:]), duration_s]
    return [
        token
        for index, (cue, next_start_s) in enumerate(zip(cues, next_starts_s, strict=False))
        for token in _tokens_of(cue, index, min(cue.end_s, next_start_s))
    ]


def is_unspaced(word: str) -> bool:
    return bool(_IS_UNSPACED.match(word))


def split_cues(cues: Sequence[Cue], before: Sequence[Token]) -> tuple[Cue, ...]:
    """The cues, with each of these tokens, which are in order, opening one."""
    openers: dict[int, list[Token]] = {}
    for token in before:
        if token.offset and cues[token.cue].start_s < token.start_s < cues[token.cue].end_s:
            openers.setdefault(token.cue, []).append(token)
    return tuple(part for index, cue in enumerate(cues) for part in _split(cue, openers.get(index, [])))


def _split(cue: Cue, openers: Sequence[Token]) -> Iterator[Cue]:
    edges = [(0, cue.start_s), *((one.offset, one.start_s) for one in openers), (len(cue.text), cue.end_s)]
    for (first, start_s), (last, end_s) in pairwise(edges):
        # Word times have done their work by now, and would only weigh down what is stored.
        yield replace(cue, start_s=start_s, end_s=end_s, text=cue.text[first:last].strip(), words=())


def _tokens_of(cue: Cue, index: int, end_s: float) -> Iterator[Token]:
    offsets, times_s = _known_times(cue, end_s)

    def time_s(offset: int, place: int) -> float:
        low = min(max(place, 1), len(offsets) - 1) - 1
        share = (offset - offsets[low]) / max(offsets[low + 1] - offsets[low], 1)
        return times_s[low] + share * (times_s[low + 1] - times_s[low])

    for match in _TOKEN.finditer(cue.text):
        if not match["sound"]:
            first, last = match.span()
            text, place = match[0], bisect_right(offsets, first)
            word = text[0] if is_unspaced(text) else _AROUND_WORD.sub("", text.lower().replace("\u2019", "'"))
            start_s, until_s = time_s(first, place), time_s(last, bisect_right(offsets, last - 1))
            yield Token(text, word, start_s, until_s, index, first, offsets[place - 1] == first)


def _known_times(cue: Cue, end_s: float) -> tuple[list[int], list[float]]:
    """The places in the cue's text whose times are known, and those times; both ascend."""
    offsets, times_s = [0], [cue.start_s]
    for word in cue.words:
        if (found := cue.text.find(text := word.text.strip(), offsets[-1])) >= 0:
            for offset, time_s in ((found, word.start_s), (found + len(text), word.end_s)):
                offsets.append(offset)
                times_s.append(min(max(time_s, times_s[-1]), end_s))
    return [*offsets, len(cue.text)], [*times_s, end_s]
