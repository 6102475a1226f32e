"""Which sentences are beside the point: housekeeping, greetings, technical trouble, adverts and gibberish."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, pairwise

from mindframes_editor.selection.words import phrases
from mindframes_editor.selection.words.sentences import Sentence
from mindframes_editor.selection.words.terms import MIN_ENGLISH_SHARE, common_words, stem

ASIDE_REACH_S = 15.0  # what is said between two asides this near is one too
ADVERT_REACH_S = 60.0
NAME_REACH_S = 30.0
MIN_HINTS = 3
MAX_SCRAP_S = 9.0
MAX_INTRODUCTION_S = 240.0
# A phrase that comes up in this many minutes, and this share of them all, is what the talk is about.
SUBJECT_MINUTES, SUBJECT_SHARE = 4, 0.2
# Another language, written down by a recogniser that expected English, is all words that never come again.
MIN_GARBLED_WORDS = 30
MAX_GARBLED_COMMON_SHARE, MIN_GARBLED_LONE_SHARE = 0.4, 0.5
_NAME = re.compile(r"(?:sponsor|by) (\w+)|((?:\w+ )?\w+)(?: dot |\.)com")


def find_asides(sentences: Sequence[Sentence]) -> list[bool]:
    adverts = set(_hits(phrases.ADVERT, sentences))
    adverts |= _naming_the_product(adverts, sentences)
    sure, hints = set(_hits(phrases.ASIDE, sentences)), Counter(_hits(phrases.MAYBE_ASIDE, sentences))
    found = adverts | sure | _garbled(sentences)
    handovers = [n for n in _hits(phrases.INTRODUCED, sentences) if sentences[n].start_s < MAX_INTRODUCTION_S]
    found.update(range(min(handovers, default=-1) + 1))
    for run in _runs(adverts, sentences, ADVERT_REACH_S):
        found.update(range(run[0], run[-1] + 1))
    for run in _runs(sure.union(hints), sentences, ASIDE_REACH_S):
        if sum(hints[index] for index in run) >= MIN_HINTS or sure.intersection(run):
            found.update(range(run[0], run[-1] + 1))
    # A few words between two asides, or between one and either end of the talk, are of a piece with them.
    for before, after in pairwise([-1, *sorted(found), len(sentences)] if found else []):
        between = sentences[before + 1 : after]
        if between and between[-1].end_s - between[0].start_s <= MAX_SCRAP_S:
            found.update(range(before + 1, after))
    return [index in found for index in range(len(sentences))]


def _hits(pattern: re.Pattern[str], sentences: Sequence[Sentence]) -> list[int]:
    """The sentence of each match."""
    by_phrase = defaultdict(list)
    for index, sentence in enumerate(sentences):
        for match in pattern.finditer(sentence.plain):
            by_phrase[match[0].removesuffix("s")].append(index)
    most_minutes = max(SUBJECT_MINUTES, SUBJECT_SHARE * (sentences[-1].end_s - sentences[0].start_s) / 60)
    return [
        index
        for indices in by_phrase.values()
        if len({sentences[index].start_s // 60 for index in indices}) < most_minutes
        for index in indices
    ]


def _naming_the_product(adverts: set[int], sentences: Sequence[Sentence]) -> set[int]:
    """The sales talk itself has no stock phrase, but it repeats a name that comes up nowhere else."""
    names: set[str] = set()
    for sentence in (sentences[index] for index in adverts):
        names.update(stem(token.word) for token in sentence.tokens[1:] if token.text[0].isupper())
        for match in _NAME.finditer(sentence.plain):
            names.update(map(stem, (match[1] or match[2]).split()))
    names.discard("")
    mentions = defaultdict(set)
    for index, sentence in enumerate(sentences if names else ()):
        for name in names.intersection(map(stem, sentence.words)):
            mentions[name].add(index)
    return {
        index
        for indices in mentions.values()
        if all(adverts.intersection(run) for run in _runs(indices, sentences, NAME_REACH_S))
        and sum(sentences[index].duration_s for index in indices) < 2 * ADVERT_REACH_S
        for index in indices
    }


def _garbled(sentences: Sequence[Sentence]) -> set[int]:
    counts, common = Counter(stem(word) for sentence in sentences for word in sentence.words), common_words()
    if counts[""] < max(MIN_ENGLISH_SHARE * counts.total(), 1000):
        return set()
    found = set()
    for index in range(len(sentences)):
        words = list(chain.from_iterable(one.words for one in sentences[max(index - 2, 0) : index + 3]))
        if (
            len(words) >= MIN_GARBLED_WORDS
            and sum(word in common for word in words) < MAX_GARBLED_COMMON_SHARE * len(words)
            and sum(counts[stem(word)] <= 2 for word in words) > MIN_GARBLED_LONE_SHARE * len(words)
        ):
            found.add(index)
    return found


def _runs(indices: set[int], sentences: Sequence[Sentence], reach_s: float) -> list[list[int]]:
    ordered = sorted(indices)
    runs = [ordered[:1]] if ordered else []
    for last, index in pairwise(ordered):
        if sentences[index].start_s - sentences[last].end_s > reach_s:
            runs.append([])
        runs[-1].append(index)
    return runs
