"""The default ranking beside the words alone. The EEG is simulated and the word tracks are made up."""

from dataclasses import replace

import numpy as np
import pytest

from mindframes_classifier.learning.headband import compare_with_words
from mindframes_classifier.learning.labels import label_viewings
from mindframes_classifier.learning.personal import train
from mindframes_shared.domain.timeline import Edits, Moment, Span
from tests.classifier.viewers import N_INTERVALS, feedback


def viewing(seed, *, eeg, words, contrary=False):
    """Each of the two either follows the ratings, or has nothing to do with them."""
    said = feedback(seed, contrary=contrary)
    liked = np.array([one.value == 5 for one in said.ratings])
    track = np.random.default_rng(seed + 100).normal(size=N_INTERVALS) * (0.2 if words else 1)
    features = said.features if eeg else feedback((seed + 1) % 6).features
    return replace(said, features=features, words=np.repeat(track + 2 * words * liked, 20).tolist())


def compared(n_viewings, model=None, **kind):
    return compare_with_words(label_viewings([viewing(seed, **kind) for seed in range(n_viewings)]), model)


@pytest.mark.parametrize(
    ("eeg", "words", "adds", "favours", "answer"),
    [
        (True, False, True, "eeg", "Yes, the headband adds something"),
        (False, True, False, "words", "agree better with the words"),
        (True, True, False, None, "the headband adds nothing clear"),
        (False, False, False, None, "the headband adds nothing clear"),
    ],
)
def test_the_answer_and_the_balance_follow_what_the_ratings_agree_with(eeg, words, adds, favours, answer):
    comparison = compared(6, eeg=eeg, words=words)
    assert (comparison.adds, comparison.favours) == (adds, favours)
    assert answer in comparison.answer
    assert (comparison.rankings["eeg"].beats_chance, comparison.rankings["words"].beats_chance) == (
        eeg,
        words,
    )


def test_no_viewing_is_ranked_with_a_balance_that_its_own_ratings_set():
    """Three viewings favour the words, but any two are too few to, so the default is judged as it was."""
    three, four = (compared(count, eeg=True, words=True, contrary=True) for count in (3, 4))
    assert (three.favours, four.favours) == ("words", "words")
    assert three.rankings["auto"].auc < 0.3
    assert four.rankings["auto"].auc > 0.9


def test_a_trained_model_is_not_judged_on_what_it_learnt_from():
    viewings = label_viewings([viewing(seed, eeg=False, words=False) for seed in range(4)])
    model = train(viewings)
    as_if_unseen = compare_with_words(viewings, replace(model, trained_on=()))
    assert as_if_unseen.rankings["eeg"].auc > compare_with_words(viewings, model).rankings["eeg"].auc + 0.15


def test_a_model_that_has_learnt_the_viewer_changes_the_answer():
    model = train(label_viewings([feedback(seed, contrary=True) for seed in range(3)]))
    untrained = compared(4, eeg=True, words=False, contrary=True)
    assert (untrained.adds, untrained.favours) == (False, "words")
    assert compared(4, model, eeg=True, words=False, contrary=True).adds


def test_only_rated_viewings_with_words_are_compared_and_the_others_are_named():
    said = [viewing(seed, eeg=True, words=False) for seed in range(4)]
    said[2] = replace(said[2], words=None)
    said[3] = replace(said[3], ratings=(), edits=Edits((Moment(0, 20, None),), (Span(20, 40),)))
    comparison = compare_with_words(label_viewings(said))
    assert (comparison.adds, comparison.favours, comparison.rankings) == (None, None, {})
    assert "1 more rated viewing with a transcript" in comparison.answer
    assert [(one.name, one.reason) for one in comparison.left_out] == [
        ("talk 2", "it has no transcript"),
        ("talk 3", "it has no ratings that differ"),
    ]


def test_several_people_set_no_common_balance():
    said = [replace(viewing(seed, eeg=True, words=False), viewer=f"viewer {seed}") for seed in range(6)]
    comparison = compare_with_words(label_viewings(said))
    assert (comparison.adds, comparison.favours) == (True, None)
