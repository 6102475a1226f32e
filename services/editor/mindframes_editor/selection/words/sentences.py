"""From tokens to sentences, whether or not the transcript has punctuation."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median

from mindframes_editor.selection.words.terms import common_words
from mindframes_editor.selection.words.tokens import Token, is_unspaced
from mindframes_editor.selection.words.weights import Weights
from mindframes_shared.domain.timeline import Cue, Span

LONG_PAUSE_S = 2.5  # a silence this long ends a sentence, with or without a full stop
MAX_SENTENCE_S = 40.0  # a longer one has lost its full stops
MAX_GUESSED_S = 14.0  # of a sentence whose end has to be guessed
MIN_GUESSED_TOKENS = 4
MIN_SENTENCE_WORDS = 4
SHORT_SHARES = (0.15, 0.3)  # of sentences with fewer, in a lecture and in a conversation
MAX_TOKENS_PER_STOP = 80  # with fewer stops than this, a transcript counts as having none

# In log odds that a sentence ends between two tokens, on top of what the words around them say.
FULL_STOP = 5.0
COMMA = 1.0
CUE_EDGE = 0.7
NEW_SPEAKER = 3.0
POLITE_ENDING = 6.0
PER_PAUSE_S = 9.0
MAX_FOR_PAUSE = 8.0

_CLOSERS = "\"'\u201d\u2019\u00bb\u00ab\u300d\u300f)]\uff09"
_FULL_STOPS = tuple(".!?\u2026\u3002\uff01\uff1f\u061f\u06d4\u0964\u1362\u104b\u17d4")
_COMMAS = tuple(",;\uff0c\uff1b\u3001\u060c")
_JAPANESE_END = re.compile(r"(?:ます|ました|です|でした|ません|ください)\|[^がかねよけしので]")
_ABBREVIATION = re.compile(r"\W*(?:Mrs?|Ms|Dr|Prof|St|Fig|Eq|vs|cf|al|approx|(?:\w\.)+\w|[A-HJ-Z])\.")


@dataclass(frozen=True)
class Sentence(Span):
    tokens: tuple[Token, ...]
    speaker: str
    # Log odds that it really begins here. Speech recognisers put full stops wherever the speaker hesitates.
    start_odds: float

    @cached_property
    def words(self) -> list[str]:
        return [token.word for token in self.tokens if token.word]

    @cached_property
    def plain(self) -> str:
        """In lower case and without punctuation, for matching phrases."""
        return "".join(word if is_unspaced(word) else f" {word}" for word in self.words).strip()

    @property
    def last_mark(self) -> str:
        return self.tokens[-1].text.rstrip(_CLOSERS)[-1:]


def find_sentences(tokens: Sequence[Token], cues: Sequence[Cue], model: Weights) -> list[Sentence]:
    if not tokens:
        return []
    stops = [False, *(ends_sentence(*pair) for pair in pairwise(tokens))]
    odds = _start_odds(tokens, cues, stops, model)
    certain = [
        index
        for index, (before, token) in enumerate(pairwise(tokens), 1)
        if stops[index]
        or token.start_s - before.end_s >= LONG_PAUSE_S
        or cues[token.cue].speaker != cues[before.cue].speaker
    ]
    punctuated = MAX_TOKENS_PER_STOP * (sum(stops) + 1) >= len(tokens)
    starts = []
    for first, end in pairwise([0, *certain, len(tokens)]):
        whole = punctuated and tokens[end - 1].end_s - tokens[first].start_s <= MAX_SENTENCE_S
        starts += [first] if whole else sorted(_guessed_starts(tokens, odds, first, end))
    return [
        Sentence(
            tokens[first].start_s,
            tokens[end - 1].end_s,
            tuple(tokens[first:end]),
            cues[tokens[first].cue].speaker,
            odds[first],
        )
        for first, end in pairwise([*starts, len(tokens)])
    ]


def ends_sentence(token: Token, following: Token) -> bool:
    """By its punctuation."""
    text = token.text.rstrip(_CLOSERS)
    if not text.endswith(_FULL_STOPS):
        return False
    if text.endswith(("...", "\u2026")):
        return not following.text.lstrip(".\u2026")[:1].islower()
    return not _ABBREVIATION.fullmatch(text)


def monologue_degree(sentences: Sequence[Sentence]) -> float:
    """From 0, for a conversation, which is full of very short sentences, to 1, for a lecture."""
    short_share = sum(len(sentence.words) < MIN_SENTENCE_WORDS for sentence in sentences) / len(sentences)
    low, high = SHORT_SHARES
    return min(max((high - short_share) / (high - low), 0), 1)


def contexts(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """What the model of sentence starts sees before each word: `|` is that place, and `*` any term."""
    common = common_words()
    padded = ["", "", *(word if word in common else "*" for word in words), ""]
    for far, last, word, after in zip(padded, padded[1:], padded[2:], padded[3:], strict=False):
        yield (
            f"{far} _|",
            f"{last}|",
            f"|{word}",
            f"|_ {after}",
            f"{far} {last}|",
            f"{last}|{word}",
            f"|{word} {after}",
        )


def _start_odds(
    tokens: Sequence[Token], cues: Sequence[Cue], stops: Sequence[bool], model: Weights
) -> list[float]:
    known = model.sentence_starts
    odds = [
        model.sentence_bias + sum(known.get(context, 0.0) for context in around)
        for around in contexts([token.word for token in tokens])
    ]
    # Subtitlers leave a fixed gap between cues, which is no pause.
    usual_gap_s = median([b.start_s - a.end_s for a, b in pairwise(tokens) if a.cue != b.cue] or [0])
    for index, (before, token) in enumerate(pairwise(tokens), 1):
        pause_s = token.start_s - before.end_s
        if token.cue != before.cue:
            pause_s -= min(usual_gap_s, 0.3)
            odds[index] += CUE_EDGE + NEW_SPEAKER * (cues[token.cue].speaker != cues[before.cue].speaker)
        elif not token.timed:
            pause_s = 0
        elif is_unspaced(token.word) and token.offset > before.offset + len(before.text):
            odds[index] += COMMA
        if is_unspaced(token.word):
            around = "".join(one.word for one in tokens[max(index - 4, 0) : index]) + "|" + token.word
            odds[index] += POLITE_ENDING * bool(_JAPANESE_END.search(around))
        odds[index] += FULL_STOP * stops[index] + COMMA * before.text.endswith(_COMMAS)
        odds[index] += min(PER_PAUSE_S * max(pause_s, 0), MAX_FOR_PAUSE)
    return odds


def _guessed_starts(tokens: Sequence[Token], odds: Sequence[float], first: int, end: int) -> Iterator[int]:
    """Split at the likeliest place, for as long as one is likely or the sentence is too long."""
    unchecked = [(first, end)]
    while unchecked:
        first, end = unchecked.pop()
        # Keeping clear of the ends of a long run keeps the work at n log n.
        margin = max(MIN_GUESSED_TOKENS, (end - first) // 8)
        best = max(range(first + margin, end - margin + 1), key=odds.__getitem__, default=None)
        too_long = tokens[end - 1].end_s - tokens[first].start_s > MAX_GUESSED_S
        if best is not None and (too_long or odds[best] > 0):
            unchecked += [(first, best), (best, end)]
        else:
            yield first
