import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from mindframes_content.tracks.pictures import (
    choose_frames,
    needed_packets,
    pictures_each_second,
    seconds_in,
    without_bars,
)
from mindframes_shared.domain.timeline import Span
from tests.content.helpers import ffmpeg, shape

ENCODINGS = {
    "pyramid.mp4": "-c:v libx264 -bf 3 -g 37 -sc_threshold 0",
    "open-gop.mkv": "-c:v libx264 -x264-params open-gop=1:bframes=5:b-adapt=0:keyint=16:scenecut=0",
    "hevc.mp4": "-c:v libx265 -x265-params keyint=16:log-level=error:scenecut=0",
    "late-start.ts": "-c:v mpeg2video -bf 2 -g 15 -q:v 2",
    "vp9.webm": "-c:v libvpx-vp9 -g 33 -deadline realtime",
    "mpeg4.avi": "-c:v mpeg4 -bf 2 -g 37 -q:v 2",
    "h264.avi": "-c:v libx264 -bf 3 -g 37",
}


@pytest.mark.parametrize("name", ENCODINGS)
def test_each_picture_comes_from_its_own_second(tmp_path, name):
    brighter_each_second = "color=s=64x64:r=25:d=9,geq=lum='50+20*floor(T)+mod(N,3)':cb=128:cr=128"
    video = ffmpeg("-f", "lavfi", "-i", brighter_each_second, *ENCODINGS[name].split(), tmp_path / name)
    for seconds in (range(9), range(4, 7)):
        levels = [np.mean(picture) * 219 / 255 + 16 for picture in pictures_each_second(video, seconds)]
        assert [round((level - 50) / 20) for level in levels] == list(seconds)


def test_skipping_frames_does_not_change_the_pictures(tmp_path):
    options = ENCODINGS["open-gop.mkv"].split()
    video = ffmpeg("-f", "lavfi", "-i", "testsrc2=s=128x96:r=25:d=8", *options, tmp_path / "a.mkv")
    with av.open(video) as container:
        every = [frame.to_ndarray(format="rgb24").astype(int) for frame in container.decode(video=0)]
    for second, picture in enumerate(pictures_each_second(video, range(8))):
        within = every[25 * second : 25 * second + 25]
        assert any(np.array_equal(frame, picture) for frame in within)


def test_the_last_picture_stays_when_the_sound_goes_on(tmp_path):
    inputs = ["-f", "lavfi", "-i", "testsrc2=s=64x64:r=5:d=2", "-f", "lavfi", "-i", "sine=d=6"]
    video = ffmpeg(*inputs, tmp_path / "a.mp4")
    whole, (late,) = list(pictures_each_second(video, range(6))), pictures_each_second(video, range(5, 6))
    assert [picture == late for picture in whole] == [False, False, True, True, True, True]


def test_a_rotated_video_is_seen_upright(tmp_path):
    flat = ffmpeg("-f", "lavfi", "-i", "testsrc2=s=128x64:d=1", tmp_path / "flat.mp4")
    turned = tmp_path / "turned.mp4"
    with av.open(flat) as source, av.open(turned, "w") as output:
        track = output.add_stream_from_template(source.streams.video[0])
        track.set_display_rotation(90)
        for packet in source.demux():
            if packet.size:
                packet.stream = track
                output.mux(packet)
    upright = Image.open(ffmpeg("-i", turned, "-frames:v", 1, tmp_path / "upright.png"))
    (picture,) = pictures_each_second(turned, range(1))
    assert np.abs(np.asarray(picture, float) - np.asarray(upright)).mean() < 8


def test_black_bars_are_cut_off_and_a_night_sky_is_not():
    assert without_bars(ImageOps.expand(shape("red"), (90, 0), "black")) == shape("red")
    night = ImageOps.expand(shape("red"), (0, 90, 0, 0), "black")
    assert without_bars(night) == night
    assert without_bars(Image.new("RGB", (9, 9))).size == (9, 9)


def test_only_the_packets_up_to_the_last_wanted_frame_are_decoded():
    index = [(0, True), (1, False), (2, False), (5, True), (4, False), (6, False)]
    assert needed_packets(index, {1, 5}) == [True, True, False, True, False, False]
    assert needed_packets(index, {4}) == [True, True, True, True, True, False]


@given(st.lists(st.tuples(st.integers(0, 100), st.booleans()), min_size=1))
def test_frames_are_chosen_in_order_and_never_from_a_later_second(index):
    edges = range(0, 101, 10)
    chosen = choose_frames(index, edges)
    assert chosen == sorted(chosen)
    assert all(tick < end or tick == min(index)[0] for tick, end in zip(chosen, edges[1:], strict=True))


@pytest.mark.parametrize(("duration_s", "count"), [(10, 10), (10.02, 10), (10.5, 11), (0.04, 1)])
def test_a_video_has_a_value_for_each_second(duration_s, count):
    assert seconds_in(Span(0, duration_s)) == range(count)
