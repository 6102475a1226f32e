"""Videos that carry their frame numbers and a sound in which any sample can be found."""

import json
import subprocess
from dataclasses import dataclass
from functools import cache

import av
import numpy as np

from mindframes_shared.domain.timeline import Span

BITS, BLOCK = 10, 16
WIDTH, HEIGHT = BITS * BLOCK, 96
FPS, SECONDS, RATE = 30, 24, 48000
MAX_OFFSET_S = 0.012
H264 = "-c:v libx264 -preset veryfast -x264-params keyint=45:scenecut=0:b-adapt=0"


def ffmpeg(*args, **options):
    result = subprocess.run(["ffmpeg", "-v", "error", *map(str, args)], capture_output=True, **options)
    assert (result.returncode, result.stderr.decode()) == (0, "")
    return result.stdout


def ffprobe(path, *sections):
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_streams", *sections, path]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def write_master(path):
    """Raw frames with the number in a row of blocks over a moving texture, and noise below 3 kHz."""
    chance = np.random.default_rng(0)
    numbers = np.arange(FPS * SECONDS)
    texture = chance.integers(60, 200, (HEIGHT // 8, WIDTH // 8)).repeat(8, 0).repeat(8, 1)
    frames = np.stack([np.roll(texture, number, axis=1) for number in numbers]).astype(np.uint8)
    frames[:, :BLOCK] = (numbers[:, None] >> np.arange(BITS) & 1).repeat(BLOCK, 1)[:, None] * 255
    spectrum = np.fft.rfft(chance.normal(size=RATE * SECONDS))
    spectrum[3000 * SECONDS :] = 0
    sound = path.with_suffix(".raw")
    (np.fft.irfft(spectrum) * 0.4).astype("<f4").tofile(sound)
    raw = f"-f rawvideo -pix_fmt gray -s {WIDTH}x{HEIGHT} -r {FPS} -i - -f f32le -ar {RATE} -ac 1 -i"
    ffmpeg(
        *raw.split(),
        sound,
        *["-c:v", "rawvideo", "-pix_fmt", "yuv420p", "-c:a", "pcm_s16le"],
        path,
        input=frames.tobytes(),
    )
    return path


def spans(*edges_s):
    return [Span(*pair) for pair in zip(edges_s[::2], edges_s[1::2], strict=True)]


@dataclass(frozen=True)
class Decoded:
    """A file decoded from its start, without seeking. Times count from that start."""

    times_s: np.ndarray
    pictures: np.ndarray  # (frames, HEIGHT, WIDTH), grey
    sound: np.ndarray  # one channel at RATE from time 0: packets back to back, whatever their timestamps
    drift_s: float  # the most that a packet's timestamp differs from where back-to-back play puts it

    @property
    def numbers(self):
        bits = self.pictures[:, BLOCK // 2, BLOCK // 2 :: BLOCK] > 128
        return (bits << np.arange(BITS)).sum(axis=1).tolist()

    def shown(self, asked):
        """The indices of the frames that appear in the spans."""
        times_s = self.times_s + 1e-5
        return [
            int(i)
            for span in asked
            for i in np.flatnonzero((times_s >= span.start_s) & (times_s < span.end_s))
        ]


def decode(path, until_s=np.inf):
    times_s, pictures, blocks, stamps_s = [], [], [], []
    resampler = av.AudioResampler("fltp", "mono", RATE)
    with av.open(f"file:{path}") as file:
        origin_s = (file.start_time or 0) / 1e6
        tracks = [t for t in file.streams.video if not t.disposition.attached_pic & t.disposition][:1]
        for packet in file.demux(*tracks, *file.streams.audio[:1]):
            if packet.pts is not None and packet.pts * packet.time_base - origin_s > until_s + 1.5:
                break
            for frame in _frames(packet):
                if packet.stream.type == "video":
                    times_s.append(frame.time - origin_s)
                    pictures.append(
                        frame.to_ndarray(width=WIDTH, height=HEIGHT, format="gray", interpolation="AREA")
                    )
                else:
                    time_s = sum(stamps_s[-1]) if frame.pts is None else frame.time - origin_s
                    stamps_s.append((time_s, frame.samples / frame.sample_rate))
                    blocks += [block.to_ndarray()[0] for block in resampler.resample(frame)]
    starts_s, lengths_s = np.array(stamps_s or [(0, 0)]).T
    drift_s = np.abs(starts_s - starts_s[0] - (np.cumsum(lengths_s) - lengths_s)).max()
    lead = round(starts_s[0] * RATE)
    sound = np.concatenate([np.zeros(max(lead, 0)), *blocks])[max(-lead, 0) :]
    return Decoded(np.array(times_s), np.array(pictures), sound, drift_s)


def _frames(packet):
    try:
        return packet.decode()
    except av.InvalidDataError:
        assert packet.stream.type == "audio"  # a tag at the end of an MP3
        return []


decode_source = cache(decode)


def sound_offsets_s(source, reel, cut, window_s=0.1):
    """How far the reel's sound is from where it belongs, near both ends of each span that has any."""
    offsets_s, at_s, window, reach = [], 0.0, round(window_s * RATE), RATE // 20
    padded = np.pad(source.sound, (reach, RATE * 10))
    for span in cut:
        for into_s in (0.03, span.duration_s - window_s - 0.03) if span.duration_s > window_s + 0.06 else ():
            heard = reel.sound[round((at_s + into_s) * RATE) :][:window]
            around = padded[round((span.start_s + into_s) * RATE) :][: window + 2 * reach]
            assert len(heard) == window
            if around[reach:-reach].std() > 0.003:
                size = 2 * len(around)
                match = np.fft.irfft(np.fft.rfft(around, size) * np.fft.rfft(heard, size).conj())[
                    : 2 * reach + 1
                ]
                energy = np.convolve(around**2, np.ones(window), "valid") * (heard @ heard)
                likeness = match / np.sqrt(energy + 1e-12)
                assert likeness.max() > 0.8
                offsets_s.append((likeness.argmax() - reach) / RATE)
        at_s += span.duration_s
    return np.array(offsets_s)


def assert_decodes_cleanly(path):
    ffmpeg(
        "-xerror",
        "-i",
        f"file:{path}",
        "-fps_mode",
        "passthrough",
        "-enc_time_base:v",
        "1:90000",
        "-f",
        "null",
        "-",
    )


def assert_in_step(source, reel, cut, frames):
    """Each of the source's `frames` shows at its time in the reel, and the sound keeps to it."""
    starts_s = np.cumsum([0] + [span.duration_s for span in cut])
    due_s = [
        at_s + source.times_s[i] - span.start_s
        for span, at_s in zip(cut, starts_s, strict=False)
        for i in source.shown([span])
    ]
    assert source.shown(cut) == frames
    np.testing.assert_allclose(reel.times_s, due_s, atol=0.0011)
    if len(source.sound):
        assert np.abs(sound_offsets_s(source, reel, cut)).max(initial=0) <= MAX_OFFSET_S
        assert reel.drift_s <= 0.0015
        assert abs(len(reel.sound) / RATE - starts_s[-1]) < 0.15


def assert_cut_right(source_path, reel_path, asked, cut):
    source, reel = decode_source(source_path), decode(reel_path)
    frames = source.shown(asked)
    assert reel.numbers == [source.numbers[i] for i in frames]
    assert_in_step(source, reel, cut, frames)
    assert_decodes_cleanly(reel_path)


def packets(path, kind="video"):
    with av.open(str(path)) as file:
        return [bytes(packet) for packet in file.demux(**{kind: 0}) if packet.size]
