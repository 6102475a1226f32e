"""The audio lane: in place, without clicks, and in any container."""

import numpy as np
import pytest

from mindframes_editor.cutting.containers import container_for
from mindframes_editor.cutting.join import join_reel
from mindframes_editor.cutting.plan import plan_reel
from mindframes_editor.cutting.reel import cut_reel
from mindframes_editor.cutting.splice import render_lane
from mindframes_shared.media.probe import probe
from tests.cutting.clips import (
    RATE,
    assert_decodes_cleanly,
    decode,
    decode_source,
    ffmpeg,
    ffprobe,
    packets,
    sound_offsets_s,
    spans,
)

ASKED = spans(0, 1.234, 5.55, 7.01, 20.3, 21.5)
CODECS = {
    ".m4a": "aac",
    ".m4b": "aac",
    ".aac": "aac",
    ".mka": "aac",
    ".mp3": "mp3",
    ".opus": "opus",
    ".ogg": "opus",
    ".flac": "flac",
    ".wav": "pcm_s16le",
    ".aiff": "pcm_s16be",
}


def offsets_s(source, reel, cut):
    return np.abs(sound_offsets_s(decode_source(source), decode(reel), cut))


@pytest.mark.parametrize("suffix", CODECS)
def test_a_video_becomes_sound_only(clip, tmp_path, suffix):
    reel = tmp_path / f"reel{suffix}"
    assert list(cut_reel(clip(), ASKED, reel, exact=True)) == ASKED
    assert [track["codec_name"] for track in ffprobe(reel)["streams"]] == [CODECS[suffix]]
    is_copied = CODECS[suffix] == "aac"
    assert offsets_s(clip(), reel, ASKED).max() <= (0.011 if is_copied else 0)
    assert len(decode(reel).sound) / RATE == pytest.approx(3.894, abs=0.022 if is_copied else 0.001)
    assert_decodes_cleanly(reel)


@pytest.mark.parametrize(
    ("suffix", "options", "output"),
    [
        (".mp3", "-c:a libmp3lame -q:a 6 -ar 44100", ".mp3"),
        (".mp3", "-c:a libmp3lame -q:a 6 -ar 22050 -write_xing 0", ".mp4"),
        (".opus", "-c:a libopus -compression_level 0", ".webm"),
        (".ogg", "-c:a libvorbis -ar 44100", ".opus"),
        (".flac", "-c:a flac -ar 96000", ".mp3"),
        (".wav", "-c:a pcm_s16le -ar 11025 -ac 3", ".m4a"),
        (".wma", "-c:a wmav2 -b:a 96k", ".wav"),
        (".aac", "", ".m4a"),
        (".ac3", "-c:a ac3 -ac 6", ".opus"),
    ],
)
def test_podcasts_of_every_kind(clip, tmp_path, suffix, options, output):
    source, reel = clip(suffix, f"-vn {options}"), tmp_path / f"reel{output}"
    cut_reel(source, ASKED, reel, exact=True)
    assert offsets_s(source, reel, ASKED).max() <= 0.002
    assert probe(reel).duration_s == pytest.approx(3.894, abs=0.03)


def test_aac_is_copied_but_for_three_packets_at_each_join(clip, tmp_path):
    cut_reel(clip(), ASKED, tmp_path / "reel.mp4", exact=True)
    original = set(packets(clip(), "audio"))
    assert sum(packet not in original for packet in packets(tmp_path / "reel.mp4", "audio")) <= 3 * 4


@pytest.mark.parametrize("suffix", [".m4a", ".mp3", ".opus", ".wav"])
def test_joins_do_not_click(tmp_path, suffix):
    source, reel = tmp_path / "hum.m4a", tmp_path / f"reel{suffix}"
    ffmpeg("-f", "lavfi", "-i", f"aevalsrc=0.5*sin(2*PI*100*t):s={RATE}:d=6", source)
    # Each range ends on a crest and the next starts in a trough: a plain join would jump by 1.
    cut_reel(source, spans(0.5075, 1.1025, 2.0075, 2.7025, 3.3075, 4.2025, 5.0075, 5.5025), reel, exact=True)
    sound = decode(reel).sound
    assert sound.max() > 0.45
    assert np.abs(np.diff(sound)).max() < 0.02  # the hum itself moves by 0.0065 a sample


def test_ranges_that_follow_on_are_not_faded(clip, tmp_path):
    cut_reel(clip(), spans(1, 2, 2, 3), tmp_path / "two.wav", exact=True)
    assert (
        np.abs(decode(tmp_path / "two.wav").sound - decode_source(clip()).sound[RATE : 3 * RATE])[
            480:-480
        ].max()
        < 0.05
    )


@pytest.mark.parametrize("gap_s", [2, 8])
def test_a_gap_in_the_sound_stays_a_gap(clip, tmp_path, gap_s):
    source, reel = tmp_path / "gap.mkv", tmp_path / "reel.mp4"
    ffmpeg(
        "-i",
        clip(),
        "-t",
        13,
        "-c:v",
        "copy",
        "-af",
        f"aselect='not(between(t,{gap_s},{gap_s + 1}))'",
        "-c:a",
        "aac",
        source,
    )
    cut_reel(source, spans(1, 12), reel, exact=True)
    played = decode(reel)
    assert np.abs(played.sound[round((gap_s - 0.85) * RATE) : round((gap_s - 0.1) * RATE)]).max() < 0.001
    began_s = played.numbers[0] / 30  # in the original, whose start the copy may have moved
    assert np.abs(sound_offsets_s(decode_source(clip()), played, spans(began_s, began_s + 11))).max() <= 0.012
    if gap_s == 8:  # after a long run, copying carries on beyond the gap
        assert set(packets(reel, "audio")[-100:-4]) <= set(packets(source, "audio"))


def test_the_default_track_is_the_one_kept(clip, tmp_path):
    source = tmp_path / "two.mkv"
    silence = ["-f", "lavfi", "-i", "anullsrc", "-i", clip(), "-map", "0", "-map", "1:a", "-t", 3]
    ffmpeg(*silence, "-c:a", "pcm_s16le", "-disposition:a:0", 0, "-disposition:a:1", "default", source)
    cut_reel(source, spans(1, 2), tmp_path / "reel.wav", exact=True)
    assert offsets_s(clip(), tmp_path / "reel.wav", spans(1, 2)).max() <= 0.002


@pytest.mark.parametrize("suffix", [".m4a", ".mp3", ".opus"])
def test_a_lane_encoded_on_several_threads_has_no_seams(clip, tmp_path, suffix):
    asked, reel = spans(0.3, 5.41, 7.2, 12.33, 15.1, 20.7), tmp_path / f"reel{suffix}"
    plan = plan_reel(clip(), asked, container_for(suffix), exact=True, reencode=True)
    join_reel(clip(), plan, tmp_path, render_lane(clip(), plan.lane, tmp_path / "lane", threads=3), reel)
    cut_reel(clip(), asked, tmp_path / "ideal.wav", exact=True)
    ideal = decode(tmp_path / "ideal.wav").sound
    errors = (decode(reel).sound[: len(ideal)] - ideal)[: len(ideal) // 480 * 480].reshape(-1, 480)
    assert errors.std(axis=1).max() < ideal.std() / 3
    assert_decodes_cleanly(reel)


@pytest.mark.parametrize(
    ("suffix", "options"), [(".mp3", "-c:a libmp3lame -q:a 6 -ar 44100"), (".aac", ""), (".ac3", "-c:a ac3")]
)
def test_going_back_to_the_start_of_a_file_without_an_index(clip, tmp_path, suffix, options):
    source, asked = clip(suffix, f"-vn {options}"), spans(8.3, 9.5, 0, 2, 2.5, 5)
    cut_reel(source, asked, tmp_path / "reel.wav", exact=True)
    assert offsets_s(source, tmp_path / "reel.wav", asked).max() <= 0.002


@pytest.mark.parametrize(
    "options", ["-b:a 128k -ac 2 -ar 44100", "-b:a 48k", "-b:a 320k -ac 2", "-q:a 4 -ac 2 -ar 44100"]
)
def test_a_long_mp3_is_copied_and_has_no_seams(clip, tmp_path, options):
    source, reel = clip(".mp3", f"-vn -c:a libmp3lame {options}"), tmp_path / "reel.mp3"
    asked = spans(3.3, 20.41, 0, 16.2, 7.77, 7.97, 1.05, 15.5, 9.013, 23.9)
    cut_reel(source, asked, reel, exact=True)
    assert offsets_s(source, reel, asked).max() <= 0.0131
    assert_decodes_cleanly(reel)
    original, written = set(packets(source, "audio")), packets(reel, "audio")
    assert sum(packet in original for packet in written) > 0.95 * len(written)
    if "-b:a" in options:
        assert np.ptp([len(packet) for packet in written]) <= 1  # still a constant bit rate
    # A frame that lacks its reservoir decodes to silence or to noise.
    heard, whole = decode(reel).sound, decode_source(source).sound
    assert len(heard) / RATE == pytest.approx(sum(span.duration_s for span in asked), abs=0.001)
    at_s = 0
    for span in asked:
        part = heard[round((at_s + 0.03) * RATE) :][: round((span.duration_s - 0.06) * RATE) // 480 * 480]
        near = whole[round((span.start_s + 0.01) * RATE) :]
        shift = np.correlate(near[:6720], part[:4800]).argmax()
        assert (part - near[shift:][: len(part)]).reshape(-1, 480).std(axis=1).max() < whole.std() / 3
        at_s += span.duration_s


def test_an_mp3_with_adverts_of_another_kind_gives_a_reel_of_one_kind(clip, tmp_path):
    own, advert = (
        clip(".mp3", f"-vn -c:a libmp3lame -write_xing 0 {kind}") for kind in ("-ac 2 -ar 44100", "")
    )
    source, reel = tmp_path / "spliced.mp3", tmp_path / "reel.mp3"
    source.write_bytes(b"".join(part.read_bytes() for part in (own, own, advert, own)))
    cut_reel(source, spans(1, 40, 41, 55, 60, 70, 75, 90), reel, exact=True)
    assert_decodes_cleanly(reel)
    frames = ffprobe(reel, "-show_frames")["frames"]
    assert {frame["channels"] for frame in frames} == {2}
    assert sum(frame["nb_samples"] for frame in frames) == 78 * 44100
