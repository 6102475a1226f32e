"""Real files, each with a trait that breaks cutters."""

import numpy as np
import pytest

from mindframes_editor.cutting.reel import cut_reel
from mindframes_shared.media.probe import probe
from tests.cutting.clips import assert_decodes_cleanly, assert_in_step, decode, ffprobe, spans
from tests.support import DATA, needs_data

pytestmark = needs_data

VIDEOS = DATA / "video"
RANGES = {
    "aac.m4a": (0.5, 2.1, 4.2, 6.6),
    "annex-b-avc.mkv": (0, 0.4, 1.2, 1.5),
    "bbb_800x640_768kbps_30fps_avc_2b_firstpts_10_sec.mp4": (0, 1.1, 2.5, 3),
    "bbb_800x640_768kbps_30fps_avc_pyramid_3b.mp4": (0.7, 2.2, 2.9, 4),
    "bear-id3.mp3": (0, 0.8, 1.5, 2.6),
    "bear-vp9-odd-dimensions.webm": (0, 0.3, 0.5, 0.9),
    "cursed-vfr.mp4": (0, 1.2, 1.5, 2.5),
    "edit_list_positive_shift.mp4": (0.5, 1.5, 1.8, 2.1),
    "example.mp4": (1.3, 4.4, 5.7, 6.5),
    "h264-png.mp4": (0, 0.7, 1.2, 1.9),
    "hdr10-av1.mp4": (0.1, 0.3, 0.6, 0.8),
    "hevc.ts": (0.1, 0.35, 0.9, 1.15),
    "iibbibb_editlist_videoonly.mp4": (1, 5, 7, 10),
    "internal_emulator_transformer_output_270_rotated.mp4": (0.8, 2.1, 2.9, 3.4),
    "long_1080p_lowbitrate.mp4": (0, 1.1, 1.5, 1.8),
    "moon-speech.mp3": (0, 3.3, 12.5, 16),
    "multiple-aac-tracks.mp4": (0.5, 1.5, 3, 4.5),
    "nasa_13013.mp4": (1.1, 4.5, 8.3, 13),
    "perspective-video.mp4": (0, 2.2, 3.1, 3.7),
    "sample_2_byte_NAL_length.mp4": (0, 0.4, 0.6, 0.9),
    "sample_edit_list.mp4": (0, 0.17),
    "sample_shorter_audio.mp4": (0, 0.5, 0.9, 1.2),
    "sample_with_increasing_timestamps_320w_240h_fragmented.mp4": (0, 2.2, 3.3, 6.1),
    "tears-of-steel-battle-clip-medium.webm": (2.2, 3.4, 10.5, 11.7),
}
# In an MP4 these would be padded, or lose their HDR.
SUFFIXES = {"bear-vp9-odd-dimensions.webm": ".webm", "hdr10-av1.mp4": ".mkv", "sample_edit_list.mp4": ".mov"}
LOOK = ("color_range", "color_primaries", "color_transfer", "color_space", "sample_aspect_ratio")


def look(path):
    track = next(track for track in ffprobe(path)["streams"] if track["codec_type"] == "video")
    rotations = [data["rotation"] for data in track.get("side_data_list", ()) if data.get("rotation")]
    usual = {"color_range": "tv", "sample_aspect_ratio": "1:1"}
    return rotations, "10" in track["pix_fmt"], {name: track.get(name, usual.get(name)) for name in LOOK}


@pytest.mark.parametrize("name", RANGES)
def test_sample_cuts_right(tmp_path, name):
    path, reel_path, asked = (
        VIDEOS / name,
        tmp_path / f"reel{SUFFIXES.get(name, '.mp4')}",
        spans(*RANGES[name]),
    )
    cut = cut_reel(path, asked, reel_path, exact=True)
    source, reel = decode(path, until_s=asked[-1].end_s), decode(reel_path)
    frames = source.shown(asked)
    assert_in_step(source, reel, cut, frames)
    assert_decodes_cleanly(reel_path)
    if probe(path).has_video:
        errors = (reel.pictures.astype(float) - source.pictures[frames]) ** 2
        assert np.sqrt(errors.mean(axis=(1, 2))).max() < 2
        assert look(reel_path) == look(path)


@pytest.mark.parametrize("suffix", [".webm", ".mkv"])
def test_av1_is_copied_when_no_edge_needs_encoding(tmp_path, suffix):
    source, reel = VIDEOS / "hdr10-av1.mp4", tmp_path / f"reel{suffix}"
    cut_reel(source, spans(0, 0.5), reel, exact=True)
    assert (probe(reel).video_codec, len(decode(reel).times_s)) == ("av1", 15)
