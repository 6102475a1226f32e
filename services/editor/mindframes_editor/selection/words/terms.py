"""The words that carry a talk's subject, and how alike two stretches of it are."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

from mindframes_editor.selection.words.tokens import is_unspaced

Vector = dict[str, float]  # a weight for each term, of length 1 in all

MIN_ENGLISH_SHARE = 0.35  # of common words; English speech has about twice that
SHORT_LETTERS, COMMON_SHARE = 4, 0.08
STEM_LETTERS = 7  # most languages inflect at the end of a word
_ENDING = re.compile(r"(?<=\w{3})(?:'s|ies|ied|ing|ed|es|[sey])$")
_HIRAGANA = re.compile("[\u3040-\u309f]")  # Japanese writes its grammar in these


@cache
def common_words() -> frozenset[str]:
    """English words that any talk has."""
    return frozenset(Path(__file__).with_name("common_words.txt").read_text().split())


def terms_by_sentence(sentences: Sequence[list[str]]) -> list[list[str]]:
    terms = [_terms_of(words) for words in sentences]
    words = [word for sentence in sentences for word in sentence]
    if sum(map(common_words().__contains__, words)) >= MIN_ENGLISH_SHARE * len(words):
        return terms
    # In any language, the words that hold sentences together are the short ones that are everywhere.
    counts = Counter(term for its_terms in terms for term in set(its_terms))
    common = {
        t
        for t, count in counts.items()
        if len(t) <= SHORT_LETTERS and count > max(COMMON_SHARE * len(terms), 3)
    }
    return [[term for term in its_terms if term not in common] for its_terms in terms]


def _terms_of(words: Sequence[str]) -> list[str]:
    """Stems or, in a script without spaces, pairs of characters."""
    return [term for pair in pairwise([*words, ""]) if (term := _pair(*pair) or stem(pair[0]))]


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Empty for a word that carries no subject."""
    if len(word) < 3 or word in common_words():
        return ""
    return _ENDING.sub("", word)[:STEM_LETTERS]


def _pair(word: str, following: str) -> str:
    return (
        word + following if is_unspaced(word) and is_unspaced(following) and not _HIRAGANA.match(word) else ""
    )


def rarities(texts: Sequence[Iterable[str]]) -> dict[str, float]:
    """Each term's inverse document frequency."""
    counts = Counter(term for terms in texts for term in set(terms))
    return {term: math.log((len(texts) + 1) / (count + 0.5)) for term, count in counts.items()}


def vector(terms: Iterable[str], rarity: dict[str, float]) -> Vector:
    weights = {term: (1 + math.log(count)) * rarity[term] for term, count in Counter(terms).items()}
    length = math.hypot(*weights.values()) or 1.0
    return {term: weight / length for term, weight in weights.items()}


def cosine(one: Vector, other: Vector) -> float:
    return sum(one[term] * other[term] for term in sorted(one.keys() & other.keys()))
