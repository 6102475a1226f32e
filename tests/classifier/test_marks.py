import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from mindframes_shared.domain.eeg.recording import Marker
from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.marks import with_marks
from mindframes_shared.domain.playback import Playback, steady_playback
from mindframes_shared.domain.timeline import PlaybackEvent
from tests.classifier.planting import events

MARKERS = [Marker(15, "/Marker/1"), Marker(20, "/muse/elements/blink"), Marker(30, "Idea"), Marker(40, "2")]


def places(*arguments):
    return Playback.of(with_marks(*arguments)).marks_s


@pytest.mark.parametrize(
    ("labels", "expected"), [("", (10, 40, 60)), ("1", (10,)), ("/marker/1", (10,)), (" IDEA, 2,", (40, 60))]
)
def test_markers_become_marks_in_video_time_and_blinks_do_not(labels, expected):
    assert places(steady_playback(10, 2), MARKERS, labels) == expected


def test_a_marker_in_a_pause_marks_where_the_video_stood_and_one_outside_the_viewing_nothing():
    log = [
        PlaybackEvent(10, "play", 0),
        PlaybackEvent(20, "pause", 10),
        PlaybackEvent(30, "play", 100),
        PlaybackEvent(50, "pause", 120),
    ]
    assert places(log, [Marker(time_s, "1") for time_s in (5, 25, 35, 55)]) == (10, 105)


@given(st.lists(events).map(lambda log: [PlaybackEvent(-6, "play", 0), *log]), st.integers(0, 50))
def test_a_mark_lies_where_the_video_was_playing_and_is_made_once(log, time_s):
    (video_s,) = Playback.of(log).video_s(np.array([time_s]))
    assume(not np.isnan(video_s))
    marked = with_marks(log, [Marker(time_s, "1")])
    assert set(Playback.of(marked).marks_s) == {video_s, *Playback.of(log).marks_s}
    assert with_marks(marked, [Marker(time_s, "1")]) == marked


@pytest.mark.parametrize(
    ("markers", "labels", "duration_s", "reason"),
    [
        ([], "", None, "has no markers"),
        (MARKERS[1:2], "", None, "has no markers"),
        (MARKERS, "1,idae", None, r"no marker labelled 'idae'; choose from '/Marker/1' \(1\), 'Idea'"),
        (MARKERS, "", 12, "None of the markers was made while the video played"),
    ],
)
def test_no_marks_is_an_error_that_says_why(markers, labels, duration_s, reason):
    with pytest.raises(InputError, match=reason):
        with_marks(steady_playback(), markers, labels, duration_s)
