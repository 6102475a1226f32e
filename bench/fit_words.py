"""`python -m bench.fit_words MEETINGS`: learn the weights with which the editor reads a transcript."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression, Ridge

from bench.talks import LabelledTalk, read_talks
from mindframes_editor.selection.words.sentences import contexts, ends_sentence, find_sentences
from mindframes_editor.selection.words.terms import terms_by_sentence
from mindframes_editor.selection.words.tokens import tokenize
from mindframes_editor.selection.words.weights import PATH, Weights
from mindframes_editor.selection.words.worth import HESITATIONS, MEASURES, measure, standardised, wording
from mindframes_shared.domain.spans import clip, total_s

NAMES = list(chain.from_iterable(MEASURES.values()))
MIN_CUE_WORDS = 4  # shorter ones are mostly a listener's "yeah", which breaks into another's sentence
MIN_TEAMS = 5  # that use a wording
BLUR_S = 8.0


def fit(talks: Sequence[LabelledTalk]) -> Weights:
    return fit_worth(talks, fit_sentence_starts(talks))


def fit_sentence_starts(talks: Sequence[LabelledTalk]) -> Weights:
    seen, starts = [], []
    for talk in talks:
        cues = [cue for cue in talk.cues if len(cue.text.split()) >= MIN_CUE_WORDS]
        tokens = [token for token in tokenize(cues, talk.duration_s) if token.word not in HESITATIONS]
        seen += [dict.fromkeys(around, 1) for around in contexts([token.word for token in tokens])]
        starts += [True, *(ends_sentence(*pair) for pair in pairwise(tokens))]
    vectorizer = DictVectorizer()
    inputs = vectorizer.fit_transform(seen)
    inputs.indices, inputs.indptr = inputs.indices.astype(np.int32), inputs.indptr.astype(np.int32)
    model = LogisticRegression(C=0.3, l1_ratio=1, solver="liblinear", random_state=0).fit(inputs, starts)
    return Weights(
        round(float(model.intercept_[0]), 2), _named(vectorizer.feature_names_, model.coef_[0], 2), {}, {}
    )


def fit_worth(talks: Sequence[LabelledTalk], starts: Weights) -> Weights:
    """Two ridge regressions: the measures alone on blurred labels, and with the wording on sharp ones."""
    sharp, blurred, worded, durations_s, users = [], [], [], [], {}
    for talk in talks:
        sentences = find_sentences(tokenize(talk.cues, talk.duration_s), talk.cues, starts)
        spoken_s = np.array([max(sentence.duration_s, 0.01) for sentence in sentences])
        measured = measure(sentences, terms_by_sentence([sentence.words for sentence in sentences]))
        important = np.array([total_s(clip(talk.important, sentence)) for sentence in sentences]) / spoken_s
        columns = [standardised(measured[name], spoken_s) for name in NAMES]
        sharp.append(np.column_stack([*columns, important - np.average(important, weights=spoken_s)]))
        middles_s = np.array([sentence.start_s for sentence in sentences]) + spoken_s / 2
        blur = np.exp(-0.5 * np.square((middles_s[:, None] - middles_s) / BLUR_S)) * spoken_s
        blurred.append(blur @ sharp[-1] / blur.sum(axis=1, keepdims=True))
        worded += map(wording, sentences)
        durations_s += spoken_s.tolist()
        for key in chain.from_iterable(worded[-len(sentences) :]):
            users.setdefault(key, set()).add(talk.team)

    rows, blurred_rows = np.vstack(sharp), np.vstack(blurred)
    alone = Ridge(0.5 * sum(durations_s)).fit(blurred_rows[:, :-1], blurred_rows[:, -1], durations_s)
    vectorizer = DictVectorizer().fit([{key: 1 for key, teams in users.items() if len(teams) >= MIN_TEAMS}])
    scale = 0.03  # of the measures beside the wording, which sets their penalty
    inputs = sparse.hstack([scale * rows[:, :-1], vectorizer.transform(worded)]).tocsr()
    both = Ridge(60, solver="sparse_cg").fit(inputs, rows[:, -1], durations_s)
    first = alone.coef_ / alone.predict(rows[:, :-1]).std()
    second = both.coef_ / both.predict(inputs).std()
    measures, wordings = first + scale * second[: len(NAMES)], second[len(NAMES) :]
    return replace(
        starts, measures=_named(NAMES, measures, 4), wording=_named(vectorizer.feature_names_, wordings, 1)
    )


def _named(names: Sequence[str], values: np.ndarray, decimals: int) -> dict[str, float]:
    rounded = zip(names, np.round(values, decimals).tolist(), strict=True)
    return {name: value for name, value in rounded if value}


if __name__ == "__main__":
    PATH.write_text(json.dumps(asdict(fit(read_talks(Path(sys.argv[1])))), separators=(",", ":")) + "\n")
