"""A video's sound as Whisper hears it, in stretches that end in pauses."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mindframes_content.tracks.heads import Floats
from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.timeline import Span
from mindframes_shared.media.probe import ffmpeg_input, main_audio, open_media

RATE_HZ = 16_000
EDGE_S = 1  # how far an edge of a span moves to find a pause
READ_S = (110, 120)  # at a time, shortest and longest
_HOP = RATE_HZ // 50
_PAUSE_HOPS = 10


@dataclass(frozen=True)
class Sound:
    start_s: float
    samples: Floats

    @property
    def duration_s(self) -> float:
        return len(self.samples) / RATE_HZ

    @property
    def end_s(self) -> float:
        return self.start_s + self.duration_s

    def between(self, start_s: float, end_s: float) -> "Sound":
        first, last = (max(0, round((time_s - self.start_s) * RATE_HZ)) for time_s in (start_s, end_s))
        return Sound(self.start_s + first / RATE_HZ, self.samples[first:last])

    def loudness(self) -> Floats:
        """RMS over a fifth of a second, fifty times a second."""
        hops = self.samples[: len(self.samples) // _HOP * _HOP].reshape(-1, _HOP)
        power = np.pad(np.square(hops).mean(1), _PAUSE_HOPS // 2, "edge") if len(hops) else np.zeros(1)
        means = np.convolve(power, np.ones(_PAUSE_HOPS) / _PAUSE_HOPS, "valid")
        return np.asarray(np.sqrt(means), np.float32)

    def quietest_s(self, start_s: float, end_s: float) -> float:
        part = self.between(start_s, end_s)
        return part.start_s + int(part.loudness().argmin()) * _HOP / RATE_HZ


def read_sound(video: Path, span: Span, duration_s: float) -> Iterator[Sound]:
    """The span's sound. Inner edges move to a pause, so touching spans share no word and lose none."""
    with open_media(video) as container:
        track = main_audio(container)
        if track is None:
            return
        index = track.index

    def pause_near(time_s: float) -> float:
        if not EDGE_S < time_s < duration_s - EDGE_S:
            return 0 if time_s <= EDGE_S else duration_s
        return _read(video, index, time_s - EDGE_S, time_s + EDGE_S).quietest_s(0, duration_s)

    start_s, end_s = pause_near(span.start_s), pause_near(span.end_s)
    while end_s - start_s > 0.1:
        sound = _read(video, index, start_s, min(start_s + READ_S[1], end_s))
        cut_s = end_s if end_s - start_s <= READ_S[1] else sound.quietest_s(start_s + READ_S[0], end_s)
        yield sound.between(start_s, cut_s)
        start_s = cut_s


def _read(video: Path, index: int, start_s: float, end_s: float) -> Sound:
    """Gaps in the track, and any time before or after it, are silence."""
    import ffmpeg

    n_samples = round((end_s - start_s) * RATE_HZ)
    source = ffmpeg_input(video, t=f"{end_s - start_s:.4f}", **({"ss": f"{start_s:.4f}"} if start_s else {}))
    sound = source[str(index)].filter("aresample", RATE_HZ, first_pts=0, **{"async": 1})
    try:
        data, _ = sound.output("pipe:", format="f32le", ac=1).global_args("-nostdin").run(quiet=True)
    except FileNotFoundError:
        raise InputError("Transcribing needs the ffmpeg program; install it.") from None
    except ffmpeg.Error:
        raise InputError(f"The sound of {video.name} cannot be read; copy or download it again.") from None
    samples = np.frombuffer(data, "<f4")[:n_samples]
    return Sound(start_s, np.pad(samples, (0, n_samples - len(samples))))
