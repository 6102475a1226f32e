import pytest

from mindframes_editor.selection.edges import CutPoints
from mindframes_editor.selection.moments import choose_moments
from mindframes_editor.selection.sentences import MAX_UNPUNCTUATED_S, sentence_pauses
from mindframes_shared import demo_video
from mindframes_shared.choice import Length
from mindframes_shared.spans import subtract, total_s
from mindframes_shared.timeline import Cue, Span
from tests.moments.viewings import edges_of, peaks, scores_of


@pytest.mark.parametrize(
    ("first", "second", "apart"),
    [
        ("It ended.", "Then more.", True),
        ('He said "why?"', "Nobody knew.", True),
        ("\u305d\u3046\u3067\u3059\u3002", "\u6b21\u306f", True),
        ("[applause]", "Thank you.", True),
        ("I wonder...", "No.", True),
        ("I wonder...", "...if it is.", False),
        ("First of all,", "We begin.", False),
        ("I asked Dr.", "Okafor about it.", False),
    ],
)
def test_where_a_sentence_ends(first, second, apart):
    pauses = sentence_pauses([Cue(1, 3, first), Cue(3.5, 5, second)], 9)
    assert pauses == [Span(0, 1), *[Span(3, 3.5)] * apart, Span(5, 9)]


def test_a_long_silence_ends_a_sentence_and_an_interruption_does_not():
    cues = [Cue(0, 2, "well"), Cue(6, 12, "I was saying."), Cue(8, 9, "No!"), Cue(10, 13, "Yes.")]
    assert sentence_pauses(cues, 13) == [Span(0, 0), Span(2, 6), Span(13, 13)]


@pytest.mark.parametrize("cue_s", [2.0, 3.9], ids=["end to end", "rolling"])
def test_captions_with_no_punctuation_are_split_between_cues(cue_s):
    cues = [Cue(start_s, start_s + cue_s, "and so on") for start_s in range(0, 36000, 2)]
    pauses = sentence_pauses(cues, 36010)
    assert all(pause.end_s % 2 == 0 for pause in pauses)
    assert max(span.duration_s for span in subtract([Span(0, 36010)], pauses)) <= MAX_UNPUNCTUATED_S


@pytest.mark.parametrize("best", range(1, 8))
def test_captions_with_no_punctuation_cost_none_of_the_best_interval(best):
    pauses = sentence_pauses([Cue(start_s, start_s + 3, "and so") for start_s in range(0, 300, 3)], 300)
    values = peaks(15, {best: 0.9, 10: 0.8, 13: 0.7})
    moments = choose_moments(scores_of(values), Length(duration_s=60), CutPoints(pauses=pauses))
    assert best * 20 - 8 <= moments[0].start_s <= best * 20
    assert moments[0].end_s >= best * 20 + 20
    assert total_s(moments) == pytest.approx(60, rel=0.05)


SENTENCES = [Cue(start_s, start_s + 6, "A sentence.") for start_s in range(0, 600, 7)]


def choose(scores, keyframes_s=()):
    return edges_of(choose_moments(scores, Length(), CutPoints(keyframes_s, sentence_pauses(SENTENCES, 602))))


def test_a_moment_starts_with_a_sentence_and_lets_the_last_one_finish():
    assert choose(scores_of(peaks(30, {4: 0.9})), [75, 79]) == [(76.85, 104.15)]


def test_a_keyframe_in_the_pause_is_taken():
    assert choose(scores_of(peaks(30, {4: 0.9})), [75, 76.05, 79]) == [(76.05, 104.15)]


def test_half_heard_sentences_are_left_out():
    assert choose(scores_of(peaks(30, {4: 0.9}), watched=[(79, 101)])) == [(83.15, 97.85)]


def test_one_long_sentence_is_kept_whole_rather_than_the_silence_after_it():
    points = CutPoints(pauses=sentence_pauses([Cue(0.2, 19.5, "One long sentence.")], 20))
    assert edges_of(choose_moments(scores_of([0.5]), Length(share=0.2), points)) == [(0, 19.65)]


def test_a_dull_interval_never_replaces_a_peak_to_make_up_the_length():
    scores = scores_of([0.46, 0.26, 0.9, 0.26, 0.21, 0.39, 0.84, 0.22, 0.5])
    points = CutPoints(range(180), sentence_pauses(demo_video.TRANSCRIPT, 180))
    moments = choose_moments(scores, Length(share=0.2), points)
    assert [moment.score for moment in moments] == [0.9, 0.84]
    assert total_s(moments) == pytest.approx(36, rel=0.1)
