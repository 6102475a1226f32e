import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindframes_editor.exports.formats import export
from mindframes_editor.exports.highlights import Highlights
from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.timeline import Cue, Moment, Scores, Word
from mindframes_shared.media.subtitles import (
    FoundTranscript,
    find_transcript,
    is_transcript_name,
    read_subtitles,
)

SRT = "1\n00:00:01,000 --> 00:00:02,500\n<i>Café</i> au\nlait\n\n2\n00:00:03,000 --> 00:00:04,000\n42\n"
CUES = (Cue(1, 2.5, "Café au lait"), Cue(3, 4, "42"))
VTT = """WEBVTT - a title
Kind: captions

STYLE
::cue { color: red }

NOTE not
spoken

opening
00:01.000 --> 00:02.500 align:start
<v.loud Ada>Salt &amp; <c.red>pepper</c> 2 &lt; 3

NOTE nor this

closing
00:03.000 --> 00:04.000
Done
"""
YOUTUBE = """WEBVTT

00:00:00.160 --> 00:00:02.000 align:start position:0%
\x20
so<00:00:00.480><c> today.</c><00:00:01.200><c> We</c>

00:00:02.000 --> 00:00:02.010 align:start position:0%
so today. We
\x20

00:00:02.010 --> 00:00:09.000 align:start position:0%
so today. We
talk<00:00:02.500><c> bees</c>
"""
CODE = r"Put a vector<int>, a List<U> and {a} or {\alpha} in C:\new\Notes, if a<b and c>d --> R&D &copy=1."


def written(path, text):
    path.write_bytes(text.encode())
    return path


def read(text, name="a.srt"):
    with tempfile.TemporaryDirectory() as folder:
        return read_subtitles(written(Path(folder, name), text))


def exported_and_read(cues, name):
    highlights = Highlights("", 20, (Moment(0, 9, 0.5),), Scores((), (), ""), cues)
    return read(export([name], highlights, "reel")[f"reel.{name}"].decode())


def texts(found):
    return [cue.text for cue in found.cues]


def vtt(*said):
    return "WEBVTT\n" + "".join(f"\n00:0{at}.000 --> 00:0{at}.900\n{one}\n" for at, one in enumerate(said))


def srt(*said):
    return "".join(f"{at}\n00:00:0{at},000 --> 00:00:0{at},900\n{one}\n\n" for at, one in enumerate(said, 1))


def make_video(path, *options):
    source = ["-f", "lavfi", "-i", "color=s=64x64:d=5:r=5"]
    subprocess.run(["ffmpeg", "-v", "error", *source, *map(str, options), path], check=True)
    return path


@pytest.mark.parametrize(
    "text",
    [
        SRT,
        "\ufeff" + SRT.replace("\n2", "\n\ufeff2"),
        *(SRT.replace("\n", ending) for ending in ("\r\n", "\r", "\r\r\n", "\n\n", " \n")),
        "\n\n" + SRT.strip() + "\0" * 3,
        SRT.replace(",", "."),
        SRT.replace(",", ":"),
        SRT.replace(",000", "").replace(",500", ",5"),
        SRT.replace("\n\n", "\n"),
        SRT.replace("1\n", "").replace("\n2\n", "\n"),
        SRT.replace("\n2\n", "\n7\n"),
        *(SRT.replace(" --> ", arrow) for arrow in ("-->", " -> ", " \u2014> ")),
        SRT.replace("500\n", "500  X1:10 X2:20 Y1:30 Y2:40\n{\\an8}<font color='red'>"),
        SRT.replace("au\n", "au<br>"),
        SRT.replace("lait", "\x1b[32mlait\x1b[0m"),
    ],
)
def test_subrip_reads_the_same_however_it_was_saved(text):
    assert read(text) == FoundTranscript(CUES)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be"])
def test_other_encodings_are_ordinary(tmp_path, encoding):
    sentence = "Où est passée la fenêtre, s\u2019il te plaît ?"
    (tmp_path / "a.srt").write_bytes(srt(sentence).encode(encoding))
    assert texts(read_subtitles(tmp_path / "a.srt")) == [sentence]


def test_webvtt_notes_names_and_tags_are_not_words():
    assert read(VTT) == FoundTranscript((Cue(1, 2.5, "Salt & pepper 2 < 3", "Ada"), Cue(3, 4, "Done")))


@pytest.mark.parametrize(
    "odd",
    [
        "00:01.000 --> 00:01.900\n\nTwo",
        "00:01 --> 00:01.900\nTwo",
        "00:00:01,000 --> 00:00:01,900\nTwo",
        "0:01.0-->0:01.9 Two",
    ],
)
def test_an_odd_block_is_read_like_any_other(odd):
    clean = vtt("One", "Two", "Three")
    assert read(clean.replace("00:01.000 --> 00:01.900\nTwo", odd)) == read(clean)


@pytest.mark.parametrize(
    "times",
    ["00:00:02,000 -->", "00:00:0x,000 --> 00:00:03,000", "soon --> later", "0:03 --> 0:02", "0:02.0 0:03.0"],
)
def test_a_cue_that_cannot_be_placed_is_named_and_costs_no_other(times):
    found = read(srt("One", "Two", "Three").replace("00:00:02,000 --> 00:00:02,900", times))
    assert (texts(found), found.n_lost) == (["One", "Three"], 1)
    assert found.caveats[0].startswith("Left out 1 cue of a.srt")
    assert found.caveats[0].endswith("line 6.")


def test_a_cue_without_times_is_not_added_to_the_one_before():
    found = read(srt("One", "Two", "Three").replace("00:00:02,000 --> 00:00:02,900\n", ""))
    assert (texts(found), found.n_lost) == (["One", "Three"], 1)


@given(st.lists(st.sampled_from(["whole", "gap", "tight", "broken"]), min_size=1, max_size=8), st.booleans())
def test_every_cue_is_kept_or_counted(kinds, is_webvtt):
    text = "WEBVTT\n\n" * is_webvtt + "00:00.000 --> 00:00.500\nfirst\n\n"
    for at, kind in enumerate(kinds, 1):
        text += f"00:0{at}.000 --> 00:0{'?' if kind == 'broken' else at}.900\n"
        text += "\n" * (kind == "gap") + f"cue {at}\n" + "\n" * (kind != "tight")
    found = read(text)
    assert texts(found)[1:] == [f"cue {at}" for at, kind in enumerate(kinds, 1) if kind != "broken"]
    assert found.n_lost == kinds.count("broken")


def test_numbers_that_are_said_are_not_taken_for_labels():
    assert texts(read(vtt("1", "2", "3"))) == ["1", "2", "3"]
    assert texts(read(srt("2", "3", "one\n4", "5"))) == ["2", "3", "one 4", "5"]


def test_a_cue_without_length_lasts_until_the_next():
    assert read(SRT.replace("02,500", "01,000").replace("03,000", "02,500")).cues[0] == CUES[0]


def test_cues_after_the_videos_end_are_pointed_out():
    assert read(SRT).checked_against(4).caveats == ()
    assert "before 1 of the subtitles' 2 cues (from 0:03 on)" in read(SRT).checked_against(2).caveats[0]


@pytest.mark.parametrize("layout", [srt, vtt])
def test_references_are_decoded_once(layout):
    found = read(layout("It&#39;s &quot;caf&eacute;&#x22;&nbsp;&amp;lt; &lt;i&gt; &notes;"))
    assert texts(found) == ['It\'s "café" &lt; <i> &notes;']


def test_words_that_look_like_markup_are_words():
    assert texts(read(srt(CODE))) == [CODE]
    assert texts(read(vtt("A vector<int> and {a}"))) == ["A vector<int> and {a}"]
    assert texts(read(vtt("Put <b> in a List<U>, <i>now"))) == ["Put <b> in a List<U>, now"]


def test_lines_are_joined_as_their_script_does():
    found = read(
        vtt("今天我们\uff0c\n讨论\n记忆。", "오늘은\n기억", "<ruby>記憶<rt>きおく</rt></ruby>と\nEEG")
    )
    assert texts(found) == ["今天我们\uff0c讨论记忆。", "오늘은 기억", "記憶と EEG"]


def test_each_voice_gets_a_cue():
    found = read(vtt("<v Ada L.>Ready?</v>\n<v Bo &amp; Co>Yes,\nwe are."))
    assert found.cues == (Cue(0, 0.9, "Ready?", "Ada L."), Cue(0, 0.9, "Yes, we are.", "Bo & Co"))


def test_zooms_names_are_speakers_and_other_colons_are_not():
    found = read(vtt("Ada King: Note: it works.", "bo: Why?", "Here is why: it does.", "bo: Oh."))
    assert [cue.speaker for cue in found.cues] == ["Ada King", "bo", "", "bo"]
    assert texts(found) == ["Note: it works.", "Why?", "Here is why: it does.", "Oh."]
    assert read(vtt("Ada: Hello."), "a.transcript.vtt").cues[0].speaker == "Ada"
    for prose in (["Note: hello."], ["Step 1: mix.", "Step 2: bake."], ["Tip: a", "b", "Tip: c", "d"]):
        assert texts(read(vtt(*prose))) == prose


def test_rolling_captions_say_each_line_once_with_its_word_times():
    first, second = read(YOUTUBE).cues
    assert (first.text, second.text) == ("so today. We", "talk bees")
    assert first.words == (Word(0.16, 0.48, "so"), Word(0.48, 1.2, "today."), Word(1.2, 2, "We"))
    assert second.words == (Word(2.01, 2.5, "talk"), Word(2.5, 4, "bees"))


def test_a_line_that_is_said_twice_stays():
    said = ["One.", "Two.", "No.", "No.\nNever.", "Three."]
    assert texts(read(vtt(*said).replace("00:02.900", "00:03.000")))[2:4] == ["No.", "No. Never."]


@given(st.lists(st.sampled_from(["ab", " ", "记", "。", "\n-", "<00:00.200>", "<00:00.600>", "<00:07.000>"])))
def test_words_are_in_order_and_make_up_the_text(pieces):
    (cue,) = read(vtt("a<00:00.400>" + "".join(pieces))).cues
    assert "".join(word.text for word in cue.words) == cue.text.replace(" ", "")
    times_s = [
        cue.start_s,
        *(time_s for word in cue.words for time_s in (word.start_s, word.end_s)),
        cue.end_s,
    ]
    assert times_s == sorted(times_s)


MARKUP = [
    CODE,
    "<i>",
    "</i>",
    "<v A>",
    "<00:01.000>",
    "<br>",
    "{\\an8}",
    "&amp;",
    "&#39;",
    "\uff5b",
    "NOTE ",
    "1",
]


@pytest.mark.parametrize("name", ["srt", "vtt"])
@given(pieces=st.lists(st.sampled_from([*MARKUP, "0:01 --> 0:02", *"<>{}\\&- a"]), min_size=1, max_size=6))
def test_any_words_come_back_from_our_own_export(name, pieces):
    text = " ".join("".join(pieces).split()) or "a"
    cues = (Cue(1, 2, text), Cue(3, 4, "After."))
    assert exported_and_read(cues, name) == FoundTranscript(cues)


@pytest.mark.parametrize("name", ["srt", "vtt"])
def test_speakers_come_back_from_our_own_export(name):
    cues = (Cue(1, 2, "Ready?", "Ada"), Cue(3, 4, "Yes: go.", "Bo & Co"))
    assert exported_and_read(cues, name) == FoundTranscript(cues)


@pytest.mark.parametrize("text", ["Just prose.", "", "WEBVTT\n", "WEBVTT\n\n00:01.000 -->\nHello\n"])
def test_a_file_without_a_cue_is_refused(text):
    with pytest.raises(InputError, match="no timed lines"):
        read(text)


@pytest.mark.parametrize(
    ("suffix", "codec"), [(".mp4", "mov_text"), (".mkv", "srt"), (".mkv", "ass"), (".mkv", "webvtt")]
)
def test_a_text_track_is_found(tmp_path, suffix, codec):
    words = written(tmp_path / "words.srt", SRT)
    video = make_video(tmp_path / f"talk{suffix}", "-i", words, "-c:s", codec)
    assert find_transcript(video) == FoundTranscript(CUES)


def test_a_track_keeps_words_that_look_like_markup(tmp_path):
    words = written(tmp_path / "words.srt", srt(CODE))
    assert texts(find_transcript(make_video(tmp_path / "talk.mkv", "-i", words, "-c:s", "copy"))) == [CODE]


@pytest.mark.parametrize("ending", [".srt", ".SRT", ".pt-BR.vtt", ".transcript.vtt", ".en.sdh.srt"])
def test_a_file_beside_the_video_is_found(tmp_path, ending):
    written(tmp_path / f"talk [1]{ending}", SRT)
    assert find_transcript(make_video(tmp_path / "talk [1].mp4")).cues == CUES


def test_a_zoom_recording_finds_its_transcript_before_its_live_captions(tmp_path):
    written(tmp_path / "GMT1_Recording.cc.vtt", vtt("Rough"))
    written(tmp_path / "GMT1_Recording.transcript.vtt", vtt("Good"))
    assert texts(find_transcript(make_video(tmp_path / "GMT1_Recording_1280x720.mp4"))) == ["Good"]


def test_a_file_that_cannot_be_read_gives_way_with_a_caveat(tmp_path):
    video = make_video(tmp_path / "talk.mp4")
    (tmp_path / "talk.srt").write_bytes(video.read_bytes())
    alone = find_transcript(video)
    assert (alone.cues, alone.caveats[0].split(";")[0]) == ((), "talk.srt holds no timed lines")
    written(tmp_path / "talk.en.srt", SRT)
    assert find_transcript(video) == FoundTranscript(CUES, alone.caveats)


def test_the_subtitles_of_a_reel_are_not_the_videos(tmp_path):
    written(tmp_path / "talk.reel.srt", SRT)
    assert find_transcript(make_video(tmp_path / "talk.mp4")) == FoundTranscript()


def test_names_that_would_be_taken_for_a_transcript_are_known_beforehand(tmp_path):
    names = ["talk.srt", "talk.en.vtt", "talk.reel.srt", "talks.srt", "other/talk.srt"]
    taken = [name for name in names if is_transcript_name(tmp_path / "talk.mp4", tmp_path / name)]
    assert taken == ["talk.srt", "talk.en.vtt"]
