import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.talks import read_talks
from mindframes_editor.selection.words.passages import read_talk
from mindframes_editor.selection.words.sentences import MAX_GUESSED_S, find_sentences
from mindframes_editor.selection.words.tokens import tokenize
from mindframes_editor.selection.words.weights import weights
from mindframes_shared.domain.timeline import Cue, Word
from tests.moments.lecture import CUES, recut
from tests.support import DATA, needs_data


def sentences_of(cues):
    return find_sentences(tokenize(cues, 1e6), cues, weights())


def texts(cues):
    return [" ".join(token.text for token in sentence.tokens) for sentence in sentences_of(cues)]


def bare(word):
    return re.sub(r"[^\w']", "", word.lower())


@pytest.mark.parametrize(
    ("first", "second", "apart"),
    [
        ("It ended.", "Then more.", True),
        ('He said "why?"', "Nobody knew.", True),
        ("そうです。", "次は", True),
        ("I wonder...", "No.", True),
        ("I wonder...", "...if it is.", False),
        ("First of all,", "We begin.", False),
        ("I asked Dr.", "Okafor about it.", False),
        ("We met in the U.S.", "Senate that year.", False),
        ("It was 3.5", "metres long.", False),
    ],
)
def test_where_a_sentence_ends(first, second, apart):
    assert len(sentences_of([Cue(1, 3, first), Cue(3.5, 5, second)])) == 1 + apart


def test_a_long_silence_or_a_new_speaker_ends_a_sentence_and_a_sound_is_none():
    cues = [
        Cue(0, 2, "well"),
        Cue(6, 7, "I was", "A"),
        Cue(7, 8, "no", "B"),
        Cue(8, 9, "[Music] ♪ (applause)"),
    ]
    assert texts(cues) == ["well", "I was", "no"]


def test_cues_that_run_across_sentences_give_the_same_sentences_at_nearly_the_same_times():
    assert texts(recut(CUES)) == [cue.text for cue in CUES]
    assert [one.start_s for one in sentences_of(recut(CUES))] == pytest.approx(
        [c.start_s for c in CUES], abs=0.7
    )


def test_word_times_place_an_edge_inside_a_cue():
    words = (Word(0, 1, "Stop."), Word(7, 7.5, "Now"), Word(7.5, 8, "go."))
    assert [(s.start_s, s.end_s) for s in sentences_of([Cue(0, 8, "Stop. Now go.", words=words)])] == [
        (0, 1),
        (7, 8),
    ]


def test_a_language_without_spaces_is_split_at_its_stops_inside_a_cue():
    cues = [Cue(0, 4, "蜜蜂用太阳导航。但是阴天"), Cue(4, 6, "也能飞行。")]
    assert [sentence.plain for sentence in sentences_of(cues)] == ["蜜蜂用太阳导航", "但是阴天也能飞行"]


def test_without_punctuation_the_pauses_end_sentences():
    cues = [Cue(n * 6 + at, n * 6 + at + 2.5, "蜜蜂用太阳导航") for n in range(30) for at in (0, 2.5)]
    assert [sentence.start_s for sentence in sentences_of(cues)] == [n * 6 for n in range(30)]


@pytest.mark.parametrize("cue_s", [2.0, 3.9], ids=["end to end", "rolling"])
def test_hours_of_captions_with_nothing_to_go_by_still_fall_into_sentences(cue_s):
    cues = [Cue(start_s, start_s + cue_s, "bees like flowers") for start_s in range(0, 7200, 2)]
    assert max(sentence.duration_s for sentence in sentences_of(cues)) <= MAX_GUESSED_S


@needs_data
def test_in_real_lectures_without_punctuation_or_pauses_the_words_find_the_starts():
    found = right = words = starts = 0
    for talk in read_talks(DATA / "talks" / "lectures")[-5:]:
        spoken = [
            Cue(c.start_s, c.end_s, " ".join(filter(None, map(bare, c.text.split())))) for c in talk.cues
        ]
        is_start = [place == 0 for cue in spoken for place, _ in enumerate(cue.text.split())]
        guessed = [p == 0 for sentence in sentences_of(recut(spoken)) for p, _ in enumerate(sentence.tokens)]
        right += sum(a and b for a, b in zip(is_start, guessed, strict=True))
        found, words, starts = found + sum(guessed), words + len(guessed), starts + sum(is_start)
    assert right / found > 5 * starts / words


cues = st.lists(
    st.builds(
        lambda start_s, length_s, text: Cue(start_s, start_s + length_s, text),
        st.floats(0, 300),
        st.floats(0, 60),
        st.text(max_size=20)
        | st.lists(st.sampled_from(["But", "it.", "[Music]", "蜜蜂。", "First,", "?", "two things"])).map(
            " ".join
        ),
    ),
    max_size=25,
)


@given(cues)
def test_any_transcript_gives_passages_in_order_and_loses_no_text(transcript):
    talk = read_talk(transcript, 320)
    assert all(0 <= one.start_s <= one.end_s <= 320 and -3.1 < one.worth <= 2.5 for one in talk.passages)
    assert [one.start_s for one in talk.passages] == sorted(one.start_s for one in talk.passages)
    before, after = (
        "".join("".join(c.text.split()) for c in cues)
        for cues in (sorted(transcript, key=lambda c: c.start_s), talk.cues)
    )
    assert after == before
