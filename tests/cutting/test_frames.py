"""Exactly the frames asked for, in step with the sound, from any source into any container."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mindframes_editor.cutting.containers import container_for
from mindframes_editor.cutting.plan import copy_points, plan_reel
from mindframes_editor.cutting.reel import cut_reel
from mindframes_shared.domain.timeline import Span
from tests.cutting.clips import (
    FPS,
    H264,
    SECONDS,
    assert_cut_right,
    assert_decodes_cleanly,
    decode,
    decode_source,
    ffmpeg,
    packets,
    sound_offsets_s,
    spans,
)

# A head, a body and a tail; no keyframe at all; on keyframes; across a split into pieces; past the end.
ASKED = spans(0.71, 3.39, 4.61, 5.21, 6.0, 7.5, 7.81, 13.91, 22.91, 30)
VP9 = "-c:v libvpx-vp9 -threads 1 -deadline realtime -cpu-used 8 -g 45 -crf 20 -b:v 0 -c:a libopus"
HEVC = "-c:v libx265 -preset ultrafast -x265-params keyint=45:log-level=none"
SOURCES = {
    "h264": (".mp4", H264),
    "matroska at 44.1 kHz": (".mkv", f"{H264} -ar 44100"),
    "transport stream": (".ts", H264),
    "baseline": (".mov", f"{H264} -profile:v baseline -ar 22050"),
    "open gop": (".mp4", f"{H264}:open-gop=1:keyint=44"),
    "16 b-frames": (".mp4", f"{H264}:bframes=16"),
    "one keyframe": (".mp4", f"{H264}:keyint=infinite -an"),
    "all keyframes": (".mp4", f"{H264}:keyint=1 -an"),
    "negative offsets": (".mp4", f"{H264} -movflags negative_cts_offsets"),
    "fragmented": (".mp4", f"{H264} -movflags dash+global_sidx+frag_keyframe -an"),
    "late start": (".mkv", f"{H264} -output_ts_offset 100"),
    "variable rate": (".mp4", f"-vf select=gt(mod(n*n\\,7)\\,1) -fps_mode passthrough {H264}"),
    "29.97": (".mp4", f"-vf settb=1001/30000,setpts=N -r 30000/1001 {H264}"),
    "flash": (".flv", f"{H264} -c:a libmp3lame -ar 44100"),
    "vp9": (".webm", VP9),
    "vp8": (".webm", "-c:v libvpx -threads 1 -deadline realtime -g 45 -b:v 500k -c:a libvorbis"),
    "hevc": (".mp4", HEVC),
    "mpeg-2": (".mpg", "-c:v mpeg2video -bf 2 -q:v 3 -c:a mp2"),
    "mpeg-4": (".avi", "-c:v mpeg4 -bf 2 -q:v 3 -c:a pcm_s16le"),
    "animation": (".mov", "-c:v qtrle -pix_fmt rgb24 -an"),
    "prores": (".mov", "-c:v prores -profile:v 0 -c:a pcm_s24le"),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_any_source_gives_exactly_the_frames_asked_for(clip, tmp_path, kind):
    source, reel = clip(*SOURCES[kind]), tmp_path / "reel.mp4"
    assert_cut_right(source, reel, ASKED, cut_reel(source, ASKED, reel, exact=True))


@pytest.mark.parametrize(
    ("kind", "suffix"),
    [
        *(("h264", suffix) for suffix in (".mkv", ".MOV", ".m4v", ".webm", ".ts")),
        *(("vp9", suffix) for suffix in (".webm", ".mkv", ".mov")),
        ("transport stream", ".ts"),
        ("transport stream", ".mkv"),
    ],
)
def test_the_extension_chooses_the_container(clip, tmp_path, kind, suffix):
    source, reel = clip(*SOURCES[kind]), tmp_path / f"reel{suffix}"
    assert_cut_right(source, reel, ASKED[:3], cut_reel(source, ASKED[:3], reel, exact=True))


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, SECONDS * FPS - 1), st.integers(1, 100)), min_size=1, max_size=4))
def test_any_ranges_in_any_order(clip, tmp_path_factory, ranges):
    asked = [Span(first / FPS, (first + count) / FPS) for first, count in ranges]
    reel = tmp_path_factory.mktemp("reel") / "reel.mp4"
    assert_cut_right(clip(), reel, asked, cut_reel(clip(), asked, reel, exact=True))


@pytest.mark.parametrize("suffix", [".avi", ".mp4"])
def test_b_frames_stamped_in_decode_order_are_put_in_order(clip, tmp_path, suffix):
    source, reel = tmp_path / f"source{suffix}", tmp_path / "reel.mp4"
    ffmpeg("-i", clip(), "-an", "-c", "copy", tmp_path / "bare.h264")
    ffmpeg("-r", FPS, "-i", tmp_path / "bare.h264", "-c", "copy", source)
    cut_reel(source, spans(0, 1, 2.3, 5.5), reel, exact=True)
    assert decode(reel).numbers == [*range(30), *range(69, 165)]
    assert np.allclose(np.diff(decode(reel).times_s)[1:], 1 / FPS, atol=0.001)


def test_only_the_edges_are_encoded(clip, tmp_path):
    cut_reel(clip(), spans(0.71, 9.39), tmp_path / "reel.mp4", exact=True)
    original = set(packets(clip()))
    changed = [packet not in original for packet in packets(tmp_path / "reel.mp4")]
    # 23 frames lead up to the keyframe at 1.5 s, which gets its parameter sets; at most 3 end the span.
    assert changed[:-3] == [True] * 24 + [False] * (260 - 24 - 3)


@pytest.mark.parametrize("kind", ["h264", "matroska at 44.1 kHz", "fragmented", "vp9", "late start"])
def test_soft_spans_from_copy_points_are_a_pure_copy(clip, tmp_path, kind):
    source, reel = clip(*SOURCES[kind]), tmp_path / ("reel.webm" if kind == "vp9" else "reel.mp4")
    points_s = copy_points(source, reel.suffix)
    assert points_s == pytest.approx(decode_source(source).times_s[::45], abs=0.001)
    asked = [Span(start_s + 0.1, start_s + 2.11) for start_s in points_s[1::3]]
    assert plan_reel(source, asked, container_for(reel.suffix), exact=False).pieces == ()
    cut = cut_reel(source, asked, reel, exact=False)
    assert [span.start_s for span in cut] == points_s[1::3]
    assert all(abs(span.duration_s - 2.11) <= 4 / FPS for span in cut)
    assert set(packets(reel)) <= set(packets(source))
    assert_cut_right(source, reel, cut, cut)


def test_spans_are_exact_or_soft_each_by_itself(clip, tmp_path):
    cut = cut_reel(
        clip(), spans(1.6, 2.5, 4.6, 5.5, 8.2, 8.9), tmp_path / "r.mp4", exact=[True, False, False]
    )
    assert [span.start_s for span in cut] == [1.6, 4.5, 8.2]  # the last has no keyframe near


def test_there_are_no_copy_points_where_everything_is_encoded(clip):
    assert copy_points(clip(), ".webm") == copy_points(clip(), ".mp3") == []
    assert copy_points(clip(*SOURCES["hevc"]), ".mp4") == []


def test_reencode_copies_nothing(clip, tmp_path):
    reel = tmp_path / "reel.mp4"
    assert_cut_right(clip(), reel, ASKED, cut_reel(clip(), ASKED, reel, exact=True, reencode=True))
    for kind in ("video", "audio"):
        assert not set(packets(reel, kind)) & set(packets(clip(), kind))


def test_a_reel_can_be_cut_again(clip, tmp_path):
    first, second = tmp_path / "first.mp4", tmp_path / "second.mp4"
    cut_reel(clip(), ASKED, first, exact=True)
    asked = spans(0.2, 2.9, 3.0, 8.1)
    assert_cut_right(first, second, asked, cut_reel(first, asked, second, exact=True))


def test_a_slide_that_is_on_screen_at_the_start_is_shown_with_its_sound(clip, tmp_path):
    slides = clip(".mp4", f"-vf select=not(mod(n\\,150)) -fps_mode passthrough {H264}")
    asked, reel = spans(1, 3, 7, 12, 22, 24), tmp_path / "reel.mp4"
    assert list(cut_reel(slides, asked, reel, exact=True)) == asked
    played = decode(reel)
    assert (played.numbers, played.times_s.tolist()) == ([0, 150, 300, 600], [0, 2, 5, 7])
    assert np.abs(sound_offsets_s(decode_source(slides), played, asked)).max() <= 0.012
    assert_decodes_cleanly(reel)


def test_hundreds_of_joins_do_not_drift(clip, tmp_path):
    asked = [Span(start_s, start_s + 0.43) for start_s in copy_points(clip(), ".mp4")] * 15
    cut = cut_reel(clip(), asked, tmp_path / "reel.mp4", exact=False)
    assert_cut_right(clip(), tmp_path / "reel.mp4", cut, cut)


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
def test_a_range_shorter_than_a_frame_shows_the_frame_on_screen(clip, tmp_path, suffix):
    cut_reel(clip(), spans(2.005, 2.01), tmp_path / f"reel{suffix}", exact=True)
    assert decode(tmp_path / f"reel{suffix}").numbers == [60]


@pytest.mark.parametrize("reencode", [False, True])
def test_frames_that_share_a_timestamp_are_all_kept(clip, tmp_path, reencode):
    source = clip(".mkv", f"-t 4 -an -vf setpts=floor(N/2)*2/30/TB -fps_mode passthrough {H264}:bframes=0")
    cut_reel(source, spans(0.4, 3.2), tmp_path / "reel.mp4", exact=True, reencode=reencode)
    assert decode(tmp_path / "reel.mp4").numbers == list(range(12, 96))


def test_a_program_stream_with_many_frames_to_a_timestamp(clip, tmp_path):
    source, reel = clip(".vob", "-vf crop=iw:16:0:0 -c:v mpeg2video -bf 2 -q:v 8 -an"), tmp_path / "reel.mp4"
    asked = spans(*(second + part for second in range(1, 23, 2) for part in (0.31, 0.61)))
    cut_reel(source, asked, reel, exact=True)
    assert decode(reel).numbers == [
        decode_source(source).numbers[i] for i in decode_source(source).shown(asked)
    ]
