"""An MP4 opens anywhere, and the command names the extension that would spare encoding."""

import pytest

from mindframes_editor.cutting.containers import container_for
from mindframes_editor.cutting.plan import plan_reel
from mindframes_editor.cutting.reel import cut_reel
from tests.cutting.clips import H264, ffprobe, packets, spans
from tests.cutting.test_frames import HEVC, VP9
from tests.cutting.test_look import HDR, turned
from tests.support import mindframes

AV1 = "-c:v libaom-av1 -cpu-used 8 -usage realtime -g 15 -c:a libopus"
SOURCES = {
    "h264": (".mp4", f"-t 2 {H264}"),
    "vp9": (".webm", f"-t 2 {VP9}"),
    "av1": (".mkv", f"-t 2 {AV1}"),
    "hevc": (".mp4", f"-t 2 {HEVC}"),
    "hdr": (".mp4", HDR),
    "10 bits": (".mkv", f"-t 2 {H264} -pix_fmt yuv420p10le -c:a flac"),
    "4:4:4": (".mp4", f"-t 2 {H264} -pix_fmt yuv444p -c:a libmp3lame"),
    "96 kHz": (".mp4", f"-t 2 {H264} -ar 96000"),
    "7.1": (".mp4", f"-t 2 {H264} -ac 8"),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_an_mp4_is_plain_h264_and_aac(clip, tmp_path, kind):
    cut_reel(clip(*SOURCES[kind]), spans(0, 1), tmp_path / "reel.mp4", exact=True)
    picture, sound = ffprobe(tmp_path / "reel.mp4")["streams"]
    assert (picture["codec_tag_string"], picture["pix_fmt"]) == ("avc1", "yuv420p")
    assert picture.get("color_transfer") != "smpte2084"
    assert (sound["codec_name"], sound["profile"], sound["sample_rate"]) == ("aac", "LC", "48000")
    assert sound["channels"] == (6 if kind == "7.1" else 1)


@pytest.mark.parametrize("suffix", [".webm", ".mkv"])
@pytest.mark.parametrize("kind", ["vp9", "av1"])
def test_webm_and_matroska_copy_vp9_and_av1(clip, tmp_path, kind, suffix):
    source, reel = clip(*SOURCES[kind]), tmp_path / f"reel{suffix}"
    cut_reel(source, spans(1.5, 2), reel, exact=True)
    assert packets(reel) == packets(source)[45:]


@pytest.mark.parametrize(
    ("kind", "suffix", "said"),
    [
        ("vp9", ".mp4", ".webm is quicker, and copies it."),
        ("av1", ".mov", ".webm is quicker, and copies it if every range starts on a keyframe."),
        ("h264", ".webm", ".mp4 is quicker, and copies it."),
        ("hdr", ".mp4", ".mov, .mkv and .webm keep HDR."),
        ("hevc", ".mp4", None),
        ("h264", ".mp4", None),
        ("vp9", ".mp3", None),
    ],
)
def test_the_plan_says_what_another_extension_would_spare(clip, kind, suffix, said):
    plan = plan_reel(clip(*SOURCES[kind]), spans(0.2, 1), container_for(suffix), exact=True)
    assert [caveat.rpartition("; ")[2] for caveat in plan.caveats] == [said] * bool(said)


def test_the_command_says_so_unless_told_to_encode(clip, tmp_path):
    source = turned(clip(*SOURCES["h264"]), tmp_path / "turned.mp4", 90)
    command = ["cut", source, "--keep", "0-1", "-o", tmp_path / "reel.mkv"]
    assert ".mp4 is quicker" in mindframes(*command).stderr
    assert "quicker" not in mindframes(*command, "--reencode").stderr
