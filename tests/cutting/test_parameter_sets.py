"""A decoder that takes parameter sets from the header alone, as Apple's are thought to, gets every frame."""

import av
import pytest

from mindframes_editor.cutting.reel import cut_reel
from mindframes_editor.cutting.video.h264 import Header
from tests.cutting.clips import H264, assert_cut_right, decode, ffmpeg, packets, spans
from tests.cutting.test_look import HDR
from tests.support import DATA, needs_data

ASKED = spans(0.71, 3.39, 4.61, 5.21, 7.81, 10.91)


def assert_header_is_enough(reel):
    with av.open(str(reel)) as file:
        track = file.streams.video[0]
        header, is_h264 = track.codec_context.extradata, track.name == "h264"
        size = (header[4 if is_h264 else 21] & 3) + 1
        decoder, expected = av.CodecContext.create(track.name, "r"), []
        decoder.extradata, shown = header, []
        for packet in file.demux(track):
            units = list(Header(size, ()).split(bytes(packet)))
            sets = [u for u in units if (u[0] & 0x1F in (7, 8) if is_h264 else u[0] >> 1 in (32, 33, 34))]
            assert all(unit in header for unit in sets)
            bare = Header(size, ()).join(unit for unit in units if unit not in sets)
            expected += [frame.to_ndarray().tobytes() for frame in packet.decode()]
            shown += [
                frame.to_ndarray().tobytes() for frame in decoder.decode(av.Packet(bare) if bare else None)
            ]
    assert len(shown) == len(packets(reel))
    assert shown == expected


@pytest.mark.parametrize(
    ("source_suffix", "options", "suffix"),
    [
        (".mp4", H264, ".mp4"),
        (".mp4", H264, ".mov"),
        (".mp4", H264, ".mkv"),
        (".ts", H264, ".mp4"),
        (".ts", H264, ".mkv"),
        (".mov", f"{H264} -profile:v baseline -ar 22050", ".mp4"),
    ],
)
def test_the_header_lists_the_sets_of_copied_and_of_encoded_frames(
    clip, tmp_path, source_suffix, options, suffix
):
    source, reel = clip(source_suffix, options), tmp_path / f"reel{suffix}"
    cut_reel(source, ASKED, reel, exact=True)
    assert_header_is_enough(reel)
    with av.open(str(reel)) as file:
        assert len(Header.read(file.streams.video[0].codec_context.extradata).sets) == 4


def test_so_does_that_of_a_reel_of_a_reel(clip, tmp_path):
    cut_reel(clip(), ASKED, tmp_path / "first.mp4", exact=True)
    cut_reel(tmp_path / "first.mp4", spans(0.2, 2.9, 3.0, 6.1), tmp_path / "second.mp4", exact=True)
    assert_header_is_enough(tmp_path / "second.mp4")


@pytest.mark.parametrize(("change", "is_copied"), [("sps-id=3", True), ("sps-id=0", False)])
def test_sets_that_only_the_sources_stream_has(clip, tmp_path, change, is_copied):
    """A new id joins the header. An id with two meanings cannot, so everything is encoded."""
    source, reel = tmp_path / "source.mp4", tmp_path / "reel.mp4"
    halves = [f"-t 3 -an {H264}:bframes=0", f"-ss 3 -t 3 -an {H264}:bframes=0:cabac=0:{change}"]
    stream = b"".join(clip(".h264", half).read_bytes() for half in halves)
    ffmpeg("-r", 30, "-f", "h264", "-i", "-", "-c", "copy", source, input=stream)
    asked = spans(0.71, 5.39)
    assert_cut_right(source, reel, asked, cut_reel(source, asked, reel, exact=True))
    assert_header_is_enough(reel)
    assert bool(set(packets(reel)) & set(packets(source))) == is_copied


def test_edges_agree_where_the_container_and_the_stream_disagree_on_colour(clip, tmp_path):
    source, reel = tmp_path / "source.mp4", tmp_path / "reel.mp4"
    tagged = clip(".mp4", f"-t 12 {H264}:colorprim=bt709:transfer=bt709:colormatrix=bt709")
    colours = "-color_primaries smpte170m -color_trc smpte170m -colorspace smpte170m"
    ffmpeg("-i", tagged, "-c", "copy", *colours.split(), source)
    cut_reel(source, ASKED, reel, exact=True)
    assert_header_is_enough(reel)


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv"])
def test_pieces_that_are_all_encoded_share_their_sets(clip, tmp_path, suffix):
    """They are H.264 in MP4, and HEVC in the others. One has a single frame."""
    reel = tmp_path / f"reel{suffix}"
    cut_reel(clip(".mp4", HDR), spans(0.1, 0.9, 1.0, 1.02, 1.5, 1.6), reel, exact=True)
    assert len(decode(reel).times_s) == 28
    assert_header_is_enough(reel)


@needs_data
@pytest.mark.parametrize("name", ["example.mp4", "sample_2_byte_NAL_length.mp4", "annex-b-avc.mkv"])
def test_real_files(tmp_path, name):
    cut_reel(DATA / "video" / name, spans(0, 0.4, 0.6, 0.9), tmp_path / "reel.mp4", exact=True)
    assert_header_is_enough(tmp_path / "reel.mp4")
