"""From what Whisper wrote to cues: whole words, without its notes and loops, a sentence or less at a time."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

from mindframes_shared.domain.timeline import Cue, Word
from mindframes_shared.formats.text import UNSPACED

HIGHEST_COMPRESSION = 2.4  # Whisper's own sign of a loop
MOST_REPEATS = 3  # of one cue in a row, unless they are clear
SHORTEST_WORD_S = 0.03
MOST_SQUEEZED = 0.15  # of a window's words
LONGEST_CUE_S = 7
LONG_PAUSE_S = 1.5
_STOPS = ".!?\u2026\u3002\uff01\uff1f\u061f\u06d4\u0964"
_ENDS_SENTENCE = re.compile(rf"[{_STOPS}]\W*$")
_STARTS_WORD = re.compile(rf"\s|\W*[{UNSPACED}]")
# Notes on sounds. Speech has brackets and stars too, as in "A*", "a[i]" or "(say)", but not on their own.
_NOTE = re.compile(
    rf"(?<![^\s{UNSPACED}])(?:\[[^\[\]\d]{{2,40}}\]|>>)|[♪♫][^♪♫]*[♪♫]*"
    rf"|(?:^|(?<=[{_STOPS}\])*]))\s*(?:\([^()]{{2,40}}\)|\*[^*]{{2,40}}\*)(?!\s*[a-z,])"
)
_LOOP = re.compile(r"(.{2,200}?)\1{2,}")


@dataclass(frozen=True)
class Heard:
    """One window."""

    pieces: Sequence[Word]  # as Whisper gives them: one that starts a word has a space before it
    is_clear: bool  # Whisper had no doubt that this is speech, nor of the words

    @property
    def loops(self) -> bool:
        """People repeat themselves too, but audibly, and each of their words takes time."""
        text = _text(self.pieces).encode()
        squeezed = sum(piece.duration_s < SHORTEST_WORD_S for piece in self.pieces)
        repeats = len(text) > HIGHEST_COMPRESSION * len(zlib.compress(text))
        return repeats and (not self.is_clear or squeezed > MOST_SQUEEZED * len(self.pieces))


def to_cues(windows: Iterable[Heard]) -> tuple[Cue, ...]:
    cues = [
        (_cue(words), heard.is_clear)
        for heard in windows
        for sentence in _sentences(_whole_words(_spoken(heard)))
        for words in _in_short_parts(sentence)
    ]
    kept = []
    for _, alike in groupby(cues, lambda pair: re.sub(r"\W", "", pair[0].text).lower()):
        run = list(alike)
        believed = [cue for cue, is_clear in run if is_clear or len(run) <= MOST_REPEATS]
        kept += [cue for cue in believed if not _is_squeezed(cue)] or believed[:1]
    return tuple(cue for cue in kept if any(map(str.isalnum, cue.text)))


def _is_squeezed(cue: Cue) -> bool:
    return cue.duration_s < 2 * SHORTEST_WORD_S * len(cue.words)


def _spoken(heard: Heard) -> Iterator[Word]:
    """Without notes, and with only the first turn of a loop."""
    pieces, text = heard.pieces, _text(heard.pieces)
    unspoken = [note.span() for note in _NOTE.finditer(text)]
    if heard.loops:
        unspoken += [(loop.end(1), loop.end()) for loop in _LOOP.finditer(text)]
    dropped = {at for span in unspoken for at in range(*span)}
    for piece, first in zip(pieces, accumulate((len(one.text) for one in pieces), initial=0), strict=False):
        left = "".join(letter for at, letter in enumerate(piece.text, first) if at not in dropped)
        if left.strip():
            yield replace(piece, text=left)


def _whole_words(pieces: Iterable[Word]) -> list[Word]:
    """The library ends a word at any punctuation, as in "3.5" or "well-known"."""
    words: list[Word] = []
    for piece in pieces:
        if words and not _STARTS_WORD.match(piece.text):
            words[-1] = Word(words[-1].start_s, piece.end_s, words[-1].text + piece.text)
        else:
            words.append(piece)
    return words


def _sentences(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    first = 0
    for at, word in enumerate(words, 1):
        if (
            at == len(words)
            or _ENDS_SENTENCE.search(word.text)
            or words[at].start_s - word.end_s > LONG_PAUSE_S
        ):
            yield words[first:at]
            first = at


def _in_short_parts(words: Sequence[Word]) -> list[Sequence[Word]]:
    """Split near the middle, at a comma or else at the longest pause."""
    if len(words) < 4 or words[-1].end_s - words[0].start_s <= LONGEST_CUE_S:
        return [words]

    def merit(at: int) -> tuple[bool, float, float]:
        before = words[at - 1]
        return not before.text[-1].isalnum(), words[at].start_s - before.end_s, -abs(at - len(words) / 2)

    at = max(range(len(words) // 4, len(words) - len(words) // 4 + 1), key=merit)
    return _in_short_parts(words[:at]) + _in_short_parts(words[at:])


def _cue(words: Sequence[Word]) -> Cue:
    bare = tuple(replace(word, text=word.text.strip()) for word in words)
    end_s = max(words[-1].end_s, round(words[0].start_s + SHORTEST_WORD_S, 2))
    return Cue(words[0].start_s, end_s, _text(words).strip(), words=bare)


def _text(pieces: Iterable[Word]) -> str:
    return "".join(piece.text for piece in pieces)
