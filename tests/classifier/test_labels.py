from dataclasses import replace

import numpy as np
import pytest

from mindframes_classifier.learning.labels import (
    Rating,
    label_viewings,
    lowest_interested,
    with_baseline,
)
from mindframes_shared.domain.eeg.features import Fault
from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.rating import intervals_to_rate
from mindframes_shared.domain.timeline import Edits, Interval, Moment, PlaybackEvent, Scores, Span
from tests.classifier.viewers import feedback


def known(viewing):
    return {index: label for index, label in enumerate(viewing.labels) if not np.isnan(label)}


def rated(*values):
    return tuple(Rating(20 * index, 20 * index + 20, value) for index, value in enumerate(values))


@pytest.mark.parametrize(
    ("ratings", "interested"),
    [
        ([1, 2, 3, 4, 5], [5]),
        ([1, 1, 1, 2, 2, 2, 2, 2, 3, 3], [3, 3]),
        ([3, 4, 5, 5, 5], [5, 5, 5]),
        ([2] * 19 + [3], [3]),
    ],
    ids=["even", "a harsh rater", "ties at the top", "ties at the bottom"],
)
def test_ratings_count_from_the_viewers_80th_percentile(ratings, interested):
    assert [rating for rating in ratings if rating >= lowest_interested(ratings)] == interested


def test_a_viewer_who_rates_everything_alike_gives_no_labels():
    assert known(label_viewings([replace(feedback(0), ratings=rated(4, 4, 4))])[0]) == {}


def test_a_rating_off_the_scale_is_refused():
    with pytest.raises(InputError, match="7 is not a rating"):
        lowest_interested([1, 7])


def test_a_rating_counts_against_its_own_viewing_or_else_its_viewers_others():
    given = [rated(1, 2, 3), rated(3, 5, 5), rated(2, 4, 2), rated(5), rated(2, 2)]
    viewings = label_viewings([replace(feedback(0), ratings=ratings) for ratings in given])
    assert [list(known(one).values()) for one in viewings] == [[0, 0, 1], [0, 1, 1], [0, 1, 0], [1], [0, 0]]


def test_a_top_rating_without_usable_eeg_does_not_hide_the_others():
    features = feedback(0).features.copy()
    features["faults"][20:40] = Fault.MISSING
    (viewing,) = label_viewings([replace(feedback(0), features=features, ratings=rated(1, 5, 3))])
    assert known(viewing) == {0: 0, 2: 1}


def test_keeps_drops_and_marks_are_labels_and_ratings_outrank_them():
    edits = Edits(
        kept=(Moment(16, 60, 0.9), Moment(103, 106, None)), dropped=(Span(135, 160), Span(200, 220))
    )
    marks = tuple(PlaybackEvent(at_s, "mark", at_s) for at_s in (0, 145, 185, 300))
    ratings = (Rating(40, 60, 1), Rating(200, 220, 5))
    said = replace(feedback(0), edits=edits, ratings=ratings, events=feedback(0).events + marks)
    assert known(label_viewings([said])[0]) == {0: 1, 1: 1, 2: 0, 5: 1, 7: 0, 9: 1, 10: 1, 14: 1}


def test_an_interval_without_usable_eeg_teaches_nothing():
    features = feedback(0).features.copy()
    features["faults"][20:40] = Fault.MISSING
    assert known(label_viewings([replace(feedback(0), features=features, ratings=rated(1, 5, 5))])[0]) == {
        0: 0,
        2: 1,
    }


def test_unlabelled_stretches_join_the_baseline():
    spans = with_baseline([Span(45, 65), Span(20, 40)], 100)
    assert spans == [Span(0, 20), Span(20, 40), Span(45, 65), Span(65, 85), Span(85, 100)]


def scores_of(values):
    intervals = (
        Interval(20 * i, 20 * i + 20, value, signal="unusable" if value is None else "good")
        for i, value in enumerate(values)
    )
    return Scores(tuple(intervals), (), "index")


def test_the_sample_to_rate_is_spread_out_usable_and_blind_to_the_scores():
    values = np.linspace(0, 1, 60).tolist()
    sample = intervals_to_rate(scores_of([*values, *[None] * 30]), 6)
    assert [span.start_s // 200 for span in sample] == list(range(6))
    assert sample == intervals_to_rate(scores_of([*values[::-1], *[None] * 30]), 6)


def test_a_short_viewing_is_rated_whole():
    assert intervals_to_rate(scores_of([0.5, None, 0.1])) == (Span(0, 20), Span(40, 60))
    assert intervals_to_rate(scores_of([None])) == ()
