"""Transport streams joined end to end have their whole length, and can be cut anywhere in it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindframes_editor.cutting.plan import copy_points
from mindframes_editor.cutting.reel import cut_reel
from mindframes_shared.domain.errors import InputError, LimitError
from mindframes_shared.media.joined import MAX_PARTS, Part, Stamp, find_parts, script_url
from mindframes_shared.media.probe import ffmpeg_input, probe, thumbnail
from tests.cutting.clips import (
    FPS,
    H264,
    RATE,
    Decoded,
    assert_decodes_cleanly,
    decode,
    decode_source,
    sound_offsets_s,
    spans,
)
from tests.cutting.test_parameter_sets import assert_header_is_enough

PART_S = 6
KINDS = {
    "back": (".ts", ["", "", ""]),
    "forward": (".ts", ["", "-output_ts_offset 5000", "-output_ts_offset 5030"]),
    "overlapping": (".ts", ["", "-output_ts_offset 4", "-output_ts_offset 8"]),
    "wrapping": (".ts", ["-output_ts_offset 95440", "-output_ts_offset 300", "-output_ts_offset 95440"]),
    "camcorder": (".m2ts", ["-c:a ac3"] * 3),
    "another size": (".ts", ["", "-vf scale=320:192", "-ar 44100"]),
    "other ids": (".ts", ["", "-mpegts_start_pid 512", ""]),
}


def parts_of(clip, kind):
    suffix, options = KINDS[kind]
    return [clip(suffix, f"-ss {n * PART_S} -t {PART_S} {H264} {more}") for n, more in enumerate(options)]


def join(parts, path):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


def in_a_row(parts):
    """The parts, each decoded by itself and placed after the one before."""
    times_s, pictures, sound, at_s = [], [], np.zeros(0), 0
    for part in parts:
        decoded = decode_source(part)
        times_s.append(decoded.times_s + at_s)
        pictures.append(decoded.pictures)
        at_s += probe(part).duration_s
        sound = np.concatenate([sound, decoded.sound, np.zeros(RATE)])[: round(at_s * RATE)]
    return Decoded(np.concatenate(times_s), np.concatenate(pictures), sound, 0)


@pytest.mark.parametrize("kind", KINDS)
def test_a_joined_file_is_cut_within_its_parts_and_across_them(clip, tmp_path, kind):
    parts, reel = parts_of(clip, kind), tmp_path / "reel.mp4"
    source, whole = join(parts, tmp_path / "it's joined, 1.ts"), in_a_row(parts)
    assert probe(source).duration_s == pytest.approx(3 * PART_S, abs=0.15)
    asked = spans(13.2, 14.3, 0, 1.1, 4.71, 8.4, 11.3, 12.9, 17, 17.9)
    cut = cut_reel(source, asked, reel, exact=True)
    played = decode(reel)
    assert played.numbers == [whole.numbers[frame] for frame in whole.shown(asked)]
    assert np.abs(sound_offsets_s(whole, played, cut)).max() <= 0.002
    assert_decodes_cleanly(reel)
    assert_header_is_enough(reel)


@pytest.mark.parametrize(
    ("suffix", "codecs"), [(".vob", "mpeg2video -c:a ac3"), (".mpg", "mpeg1video -c:a mp2")]
)
def test_joined_program_streams_are_cut_to_the_frame(clip, tmp_path, suffix, codecs):
    options = f"-t {PART_S} -q:v 2 -g 15 -bf 0 -c:v {codecs}"
    parts = [clip(suffix, f"-ss {n * PART_S} {options}") for n in range(3)]
    source, whole = join(parts, tmp_path / f"joined{suffix}"), in_a_row(parts)
    assert probe(source).duration_s == pytest.approx(3 * PART_S, abs=0.15)
    asked = spans(13.2, 14.3, 1.7, 2.2, 4.71, 7.4, 9.13, 9.9, 11.3, 12.9, 15.6, 16.1, 17.1, 17.9)
    cut = cut_reel(source, asked, tmp_path / "reel.mp4", exact=True)
    played = decode(tmp_path / "reel.mp4")
    assert played.numbers == [whole.numbers[frame] for frame in whole.shown(asked)]
    assert np.abs(sound_offsets_s(whole, played, cut)).max() <= 0.012


def test_keyframes_pictures_and_the_ffmpeg_program_use_the_same_clock(clip, tmp_path):
    parts = parts_of(clip, "back")
    source, whole = join(parts, tmp_path / "joined.ts"), in_a_row(parts)
    assert copy_points(source, ".mp4") == pytest.approx(whole.times_s[::45], abs=0.001)
    picture = np.asarray(thumbnail(source, whole.times_s[400] + 0.5 / FPS).convert("L"))
    assert Decoded(None, picture[None], None, 0).numbers == [400]
    samples = ffmpeg_input(source, ss=14, t=1).audio.output("pipe:", format="f32le").run(quiet=True)[0]
    heard = Decoded(None, None, np.frombuffer(samples, "<f4"), 0)
    assert np.abs(sound_offsets_s(whole, heard, spans(14.0, 14.9))).max() <= 0.002


def test_a_part_that_was_cut_off_in_a_packet(clip, tmp_path):
    first, second, _ = (part.read_bytes() for part in parts_of(clip, "back"))
    (tmp_path / "joined.ts").write_bytes(first[:-1000] + second)
    assert probe(tmp_path / "joined.ts").duration_s == pytest.approx(2 * PART_S, abs=0.15)
    cut_reel(tmp_path / "joined.ts", spans(5, 13), tmp_path / "reel.mp4", exact=True)
    assert decode(tmp_path / "reel.mp4").numbers[-180:] == list(range(180, 360))


def test_a_picture_that_ends_long_before_its_sound_is_no_jump(clip, tmp_path):
    part = clip(".ts", f"-vf trim=end=2 -pes_payload_size 0 {H264}")
    assert probe(join([part, part], tmp_path / "joined.ts")).duration_s == pytest.approx(48, abs=0.1)


def test_a_part_without_sound_is_silent(clip, tmp_path):
    heard, silent = (clip(".ts", f"-t {PART_S} {H264} {sound}") for sound in ("-c:a mp2", "-an"))
    source, reel = join([heard, silent, heard], tmp_path / "joined.ts"), tmp_path / "reel.mp4"
    cut_reel(source, spans(4, 14), reel, exact=True)
    played = decode(reel)
    assert len(played.numbers) == pytest.approx(10 * FPS, abs=2)
    assert [np.abs(played.sound[at * RATE :][:RATE]).max() > 0.01 for at in (0, 4, 9)] == [True, False, True]
    with pytest.raises(InputError, match="the first lacks sound"):
        probe(join([silent, heard], tmp_path / "other.ts"))


def test_parts_that_cannot_play_in_a_row_are_refused(clip, tmp_path):
    first, other = parts_of(clip, "back")[0], clip(".ts", "-t 2 -c:v mpeg2video")
    with pytest.raises(InputError, match="joins recordings with different codecs"):
        probe(join([first, other], tmp_path / "joined.ts"))
    with pytest.raises(InputError, match="line break"):
        probe(join([first, first], tmp_path / "two\nlines.ts"))
    with pytest.raises(LimitError, match=f"more than {MAX_PARTS} recordings"):
        script_url([Part("file:a.ts", 1, ())] * (MAX_PARTS + 1), "a.ts")


def stamps(*times_s, tracks=1):
    return [Stamp(188 * at, at % tracks, round(s * 90_000) % 2**33) for at, s in enumerate(times_s)]


def steady(start_s, count):
    return [start_s + number / 10 for number in range(count)]


@given(st.lists(st.tuples(st.integers(0, 950), st.integers(10, 80)), min_size=1, max_size=6))
def test_every_jump_and_nothing_else_starts_a_part(parts):
    found = stamps(*(time_s for start, count in parts for time_s in steady(start * 100, count)))
    edges = np.cumsum([0] + [188 * count for _, count in parts]).tolist()
    assert list(find_parts(found, edges[-1])) == list(map(range, edges, edges[1:]))


@pytest.mark.parametrize(
    "times_s",
    [
        [*steady(0, 20), 7777, *steady(2.1, 20)],  # a damaged stamp
        [*steady(0, 20), 7, *steady(2.1, 20)],
        [*steady(0, 20), *steady(9, 20)],  # a dropout
        [*steady(0, 20), 30, 60, *steady(90, 20)],  # slides
        steady(2**33 / 90_000 - 2, 40),
    ],
)
def test_what_is_no_join(times_s):
    assert list(find_parts(stamps(*times_s), 10**6)) == [range(10**6)]


def test_where_the_tracks_jump_one_after_the_other_neither_part_gets_the_others_clock():
    found = stamps(*steady(0, 20), 500, 2.1, 500.2, 2.3, *steady(500.4, 20), tracks=2)
    assert list(find_parts(found, 10**6)) == [range(188 * 20), range(188 * 24, 10**6)]
