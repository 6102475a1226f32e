"""Rotation, aspect and colour survive, and so does the picture itself."""

import av
import numpy as np
import pytest

from mindframes_editor.cutting.playable import make_playable
from mindframes_editor.cutting.reel import cut_reel
from mindframes_shared.media.playable import is_playable, media_type
from mindframes_shared.media.probe import probe, thumbnail
from tests.cutting.clips import (
    H264,
    assert_cut_right,
    ffmpeg,
    ffprobe,
    packets,
    spans,
)

ASKED = spans(0.2, 1.9)
SHORT = f"-t 2 {H264}"
TAGS = ("color_range", "color_primaries", "color_transfer", "color_space")
DISPLAY = (
    "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50):max-cll=900,300"
)
HDR = (
    "-t 2 -vf setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc -pix_fmt yuv420p10le "
    f"-c:v libx265 -preset ultrafast -x265-params log-level=none:{DISPLAY}"
)


def displayed(path, time_s):
    """As ffmpeg shows it: turned, in square pixels and in RGB; scaled to a size that keeps its shape."""
    view = f"trim=start={time_s - 0.01},scale=iw*sar:ih,setsar=1,scale=64:-1:flags=area"
    data = ffmpeg("-i", path, "-vf", view, "-frames:v", 1, "-pix_fmt", "rgb24", "-f", "rawvideo", "-")
    return np.frombuffer(data, np.uint8).reshape(-1, 64, 3).astype(float)


def assert_looks_the_same(source, reel):
    for time_s in (0.3, 1.6):  # an encoded frame and a copied one
        assert np.abs(displayed(source, time_s) - displayed(reel, time_s - 0.2)).mean() < 4


def turned(source, path, degrees, hflip=False):
    with av.open(str(source)) as original, av.open(str(path), "w") as file:
        track = file.add_stream_from_template(original.streams.video[0], opaque=True)
        track.set_display_rotation(degrees, hflip=hflip)
        for packet in original.demux(video=0):
            if packet.size:
                packet.stream = track
                file.mux(packet)
    return path


@pytest.mark.parametrize(
    ("degrees", "hflip", "suffix", "reencode"),
    [
        (90, False, ".mp4", False),
        (270, False, ".mov", True),
        (90, False, ".mkv", False),
        (180, False, ".ts", False),
        (270, True, ".webm", False),
    ],
)
def test_rotation_is_kept(clip, tmp_path, degrees, hflip, suffix, reencode):
    source = turned(clip(".mp4", SHORT), tmp_path / "turned.mp4", degrees, hflip)
    cut_reel(source, ASKED, tmp_path / f"reel{suffix}", exact=True, reencode=reencode)
    assert_looks_the_same(source, tmp_path / f"reel{suffix}")


@pytest.mark.parametrize(("degrees", "hflip"), [(0, False), (90, False), (180, False), (270, True)])
def test_a_thumbnail_is_the_frame_on_screen_as_displayed(clip, tmp_path, degrees, hflip):
    source = turned(clip(".mp4", f"-vf setsar=3/2 {SHORT}"), tmp_path / "turned.mp4", degrees, hflip)
    picture, expected = thumbnail(source, 1.31, width=64), displayed(source, 1.3)
    assert picture.size == expected.shape[1::-1]
    assert np.abs(np.asarray(picture) - expected).mean() < 4


@pytest.mark.parametrize(
    ("suffix", "reencode"),
    [(".mp4", False), (".mp4", True), (".mkv", False), (".mkv", True), (".webm", False)],
)
def test_wide_pixels_full_range_and_colour_tags_are_kept(clip, tmp_path, suffix, reencode):
    tags = "setparams=range=pc:color_primaries=bt470bg:color_trc=iec61966-2-1:colorspace=bt709"
    source, reel = clip(".mp4", f"-vf setsar=3/2,{tags} {SHORT}"), tmp_path / f"reel{suffix}"
    cut_reel(source, ASKED, reel, exact=True, reencode=reencode)
    assert_looks_the_same(source, reel)
    track = ffprobe(reel)["streams"][0]
    assert [track.get(tag) for tag in TAGS] == ["pc", "bt470bg", "iec61966-2-1", "bt709"]


def test_an_odd_size_is_padded_for_h264(clip, tmp_path):
    source = clip(".mkv", "-t 2 -vf scale=161:97,setsar=1 -c:v ffv1 -an")
    cut_reel(source, ASKED, tmp_path / "reel.mp4", exact=True)
    assert (probe(tmp_path / "reel.mp4").width, probe(tmp_path / "reel.mp4").height) == (162, 98)


def test_interlaced_video_is_encoded_afresh(clip, tmp_path):
    source, reel = clip(".ts", f"-vf setfield=tff -flags +ildct {SHORT}"), tmp_path / "reel.mp4"
    assert_cut_right(source, reel, ASKED, cut_reel(source, ASKED, reel, exact=True))
    assert ffprobe(reel)["streams"][0]["field_order"] == "progressive"


@pytest.mark.parametrize("suffix", [".mov", ".webm"])
def test_hdr_stays_hdr(clip, tmp_path, suffix):
    source, reel = clip(".mp4", HDR), tmp_path / f"reel{suffix}"
    assert_cut_right(source, reel, ASKED, cut_reel(source, ASKED, reel, exact=True))
    track = ffprobe(reel)["streams"][0]
    assert [track[tag] for tag in ("pix_fmt", *TAGS)] == [
        "yuv420p10le",
        "tv",
        "bt2020",
        "smpte2084",
        "bt2020nc",
    ]
    if suffix == ".mov":
        light = [
            ffprobe(path, "-show_frames", "-select_streams", "v")["frames"][0]["side_data_list"]
            for path in (source, reel)
        ]
        assert track["codec_tag_string"] == "hvc1"
        assert len(light[1]) >= 2
        assert all(data in light[0] for data in light[1])


@pytest.mark.parametrize(
    ("suffix", "options", "playable", "is_copied"),
    [
        (".mp4", SHORT, True, True),
        (".webm", "-t 2 -c:v libvpx-vp9 -threads 1 -deadline realtime -c:a libopus", True, True),
        (".webm", "-t 2 -c:v libvpx-vp9 -threads 1 -deadline realtime -c:a libopus -live 1", False, True),
        (".mkv", f"{SHORT} -c:a ac3", False, True),
        (".mp4", f"{SHORT} -output_ts_offset 10", False, True),
        (".mkv", f"-vf setpts=PTS+0.1/TB -fps_mode passthrough {SHORT}", False, True),
        (".ts", SHORT, False, None),
        (".mp4", f"{SHORT} -pix_fmt yuv444p", False, False),
    ],
)
def test_what_browsers_cannot_play_is_made_playable_on_the_same_time_axis(
    clip, tmp_path, suffix, options, playable, is_copied
):
    source, copy = clip(suffix, options), tmp_path / "copy.mp4"
    assert is_playable(probe(source)) == playable
    make_playable(source, copy)
    assert (is_playable(probe(copy)), media_type(probe(copy))) == (True, "video/mp4")
    whole = spans(0, probe(source).duration_s)
    assert_cut_right(source, copy, whole, whole)
    assert is_copied is None or (packets(copy) == packets(source)) == is_copied


# BT.2408 puts HDR's reference white at these signal levels, and an 18% grey card (26 nits) at 38%.
@pytest.mark.parametrize(("transfer", "white"), [("smpte2084", 0.58), ("arib-std-b67", 0.75)])
def test_hdr_is_tone_mapped_for_browsers(tmp_path, transfer, white):
    folder = tmp_path / "it's [a], b;c:d"
    folder.mkdir()
    levels = f"if(lt(X,32),64,if(lt(X,64),{64 + 876 * 0.38},if(lt(X,96),{64 + 876 * white},940)))"
    tags = f"setparams=range=tv:color_primaries=bt2020:color_trc={transfer}:colorspace=bt2020nc"
    bars = f"color=s=128x32:d=0.2,format=yuv420p10le,geq='{levels}':512:512"
    ffmpeg("-f", "lavfi", "-i", bars, "-vf", tags, "-c:v", "ffv1", folder / "hdr.mkv")
    make_playable(folder / "hdr.mkv", folder / "copy.mp4")
    track = ffprobe(folder / "copy.mp4")["streams"][0]
    assert [track[tag] for tag in ("codec_name", "pix_fmt", *TAGS)] == [
        "h264",
        "yuv420p",
        "tv",
        *["bt709"] * 3,
    ]
    shown = displayed(folder / "copy.mp4", 0)[8, 8::16] / 255
    assert shown == pytest.approx(np.repeat([[0], [0.425], [0.911], [0.99]], 3, axis=1), abs=0.025)
