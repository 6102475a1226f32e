"""How much each sentence of a talk is worth keeping, and why."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from mindframes_editor.selection.words import phrases
from mindframes_editor.selection.words.boundaries import opens_badly
from mindframes_editor.selection.words.sentences import Sentence, monologue_degree
from mindframes_editor.selection.words.terms import common_words, cosine, rarities, vector
from mindframes_editor.selection.words.weights import Weights

Floats = NDArray[np.float64]

_KINDS_OF_WORD = {
    "articles": {"the", "a", "an"},
    "prepositions": {"of", "for", "in", "on", "with", "by", "from"},
    "we": {"we", "our", "we're", "we've", "we'll", "us"},
    "you": {"you", "your", "you're"},
    "i": {"i", "i'm", "i've", "i'll", "i'd", "my", "me"},
    "nods": {"yeah", "yes", "yep", "no", "okay", "ok", "oh", "right", "mm-hmm"},
    "pronouns": {"it", "it's", "that", "that's", "this", "they"},
    "negations": {"not", "don't", "doesn't", "didn't", "can't"},
}
# The measures behind each reason. Each is standardised within the talk, so none depends on its subject.
MEASURES = {
    "main_subject": ("centrality", "shared_terms", "term_frequency", "recurring_phrases"),
    "new_ideas": (
        "first_mentions",
        "lasting_first_mentions",
        "fresh_terms",
        "lasting_fresh_terms",
        "position",
        "echoes",
    ),
    "substance": ("length", "distinct_terms", "term_share", "long_words", "word_length"),
    "statement": ("question", "leaning", *_KINDS_OF_WORD),
}
REASONS = (*MEASURES, "key_point", "definition")
# In standard deviations, and not learnt: the meetings that teach the rest seldom stress or define anything.
KEY_POINT, DEFINITION, SIGNPOST = 0.5, 0.4, -1.0
# In a lecture, and in a conversation. Where one person states things throughout, what they are about matters
# more than how they are put.
EMPHASIS = {"main_subject": (2, 0.8), "new_ideas": (1, 1.3), "substance": (1.3, 1), "statement": (0.9, 1.8)}
FRESH_S, ECHO_S, LOCAL_S = 60.0, 20.0, 90.0
PADDING_WORDS = 3  # so that a share of a very short sentence stays small
LONG_WORD_LETTERS = 8
HESITATIONS = frozenset({"um", "uh", "er", "erm", "ah", "eh"})


def worth_by_reason(sentences: Sequence[Sentence], terms: Sequence[list[str]], model: Weights) -> Floats:
    """`(n_sentences, len(REASONS))`. A row adds up to the sentence's worth, in standard deviations."""
    durations_s = np.array([max(sentence.duration_s, 0.01) for sentence in sentences])
    measured = {name: standardised(values, durations_s) for name, values in measure(sentences, terms).items()}
    parts = {
        reason: sum(model.measures[name] * measured[name] for name in names)
        for reason, names in MEASURES.items()
    }
    worded = [
        sum(model.wording.get(key, 0.0) * value for key, value in wording(s).items()) for s in sentences
    ]
    parts["statement"] += np.array(worded)
    # At the start every term is new, and in a lecture that is where the credits and the outline are.
    is_lecture = monologue_degree(sentences)
    parts["new_ideas"] -= is_lecture * _local_mean(np.asarray(parts["new_ideas"]), sentences, durations_s)
    learnt = np.column_stack(
        [parts[reason] * np.interp(1 - is_lecture, (0, 1), EMPHASIS[reason]) for reason in MEASURES]
    )
    learnt -= np.average(learnt, 0, durations_s)
    learnt /= _spread(learnt.sum(axis=1), durations_s)
    learnt[:, REASONS.index("statement")] += [
        SIGNPOST * bool(phrases.SIGNPOST.search(s.plain)) for s in sentences
    ]
    stressed = [
        (
            KEY_POINT * bool(phrases.STRESSING.search(s.plain)),
            DEFINITION * bool(phrases.DEFINING.search(s.plain)),
        )
        for s in sentences
    ]
    return np.column_stack([learnt, stressed])


def standardised(values: Sequence[float] | Floats, weights: Floats) -> Floats:
    centred = np.asarray(values, np.float64) - np.average(values, weights=weights)
    scaled: Floats = centred / _spread(centred, weights)
    return scaled


def wording(sentence: Sentence) -> dict[str, float]:
    """Its common words and pairs of them, with `*` for any term: how it is put, whatever it is about."""
    common = common_words()
    words = [word if word in common else "*" for word in sentence.words if word not in HESITATIONS]
    keys = [*words, *map(" ".join, pairwise(["^", *words]))]
    return dict.fromkeys(keys, (len(words) + PADDING_WORDS) ** -0.5)


def measure(sentences: Sequence[Sentence], terms: Sequence[list[str]]) -> dict[str, list[float]]:
    rows = list(_measure_each(sentences, terms))
    return {name: [row[name] for row in rows] for name in rows[0]}


def _measure_each(sentences: Sequence[Sentence], terms: Sequence[list[str]]) -> Iterator[dict[str, float]]:
    minutes: dict[float, list[str]] = {}
    for sentence, its_terms in zip(sentences, terms, strict=True):
        minutes.setdefault(sentence.start_s // 60, []).extend(its_terms)
    log_counts = {term: math.log(count) for term, count in Counter(chain.from_iterable(terms)).items()}
    whole = vector(chain.from_iterable(terms), rarities(list(minutes.values())))
    pair_counts = Counter(chain.from_iterable(map(pairwise, terms)))
    rarity = rarities(terms)
    vectors = [vector(its_terms, rarity) for its_terms in terms]
    summed: Counter[str] = Counter()
    for one in vectors:
        summed.update(one)

    last_heard_s: dict[str, float] = {}
    for sentence, its_terms, own in zip(sentences, terms, vectors, strict=True):
        words, size = sentence.words, len(sentence.words) + PADDING_WORDS
        since_s = {term: sentence.start_s - last_heard_s.get(term, -math.inf) for term in own}
        first = [term for term in own if term not in last_heard_s]
        yield {
            "centrality": cosine(own, whole),
            "shared_terms": abs(sum(weight * (summed[term] - weight) for term, weight in own.items())) ** 0.5,
            "term_frequency": sum(log_counts[term] for term in own) / size,
            "recurring_phrases": sum(pair_counts[pair] > 1 for pair in pairwise(its_terms)) / size,
            "first_mentions": len(first) / size,
            "lasting_first_mentions": sum(log_counts[term] for term in first) / size,
            "fresh_terms": sum(since > FRESH_S for since in since_s.values()) / size,
            "lasting_fresh_terms": sum(log_counts[term] for term in own if since_s[term] > FRESH_S) / size,
            "echoes": sum(since < ECHO_S for since in since_s.values()) / size,
            "length": math.log1p(len(words)),
            "distinct_terms": math.log1p(len(own)),
            "term_share": len(own) / size,
            "long_words": sum(len(word) >= LONG_WORD_LETTERS for word in words) / size,
            "word_length": (sum(map(len, words)) + 4 * PADDING_WORDS) / size,
            "question": sentence.last_mark in "?\uff1f",
            "leaning": opens_badly(sentence),
            "position": sentence.start_s,
        } | {name: sum(map(kind.__contains__, words)) / size for name, kind in _KINDS_OF_WORD.items()}
        last_heard_s |= dict.fromkeys(own, sentence.start_s)


def _local_mean(values: Floats, sentences: Sequence[Sentence], weights: Floats) -> Floats:
    starts_s = np.array([sentence.start_s for sentence in sentences])
    first, end = (np.searchsorted(starts_s, starts_s + reach_s) for reach_s in (-LOCAL_S, LOCAL_S))
    sums, totals = (np.concatenate([[0], np.cumsum(terms)]) for terms in (values * weights, weights))
    means: Floats = (sums[end] - sums[first]) / (totals[end] - totals[first])
    return means


def _spread(centred: Floats, weights: Floats) -> float:
    spread = float(np.sqrt(np.average(np.square(centred), weights=weights)))
    return spread if spread > 1e-9 else 1.0
