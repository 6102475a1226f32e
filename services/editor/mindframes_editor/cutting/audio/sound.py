"""Reading a source's sound track by sample number, counted from video time 0."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice
from statistics import median_low

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from mindframes_editor.cutting.audio.lane import Lane
from mindframes_editor.cutting.audio.sound_packets import SoundPackets

Samples = NDArray[np.float32]  # (channels, samples)
Stamped = tuple[int, Samples]  # with the sample number that its timestamp claims

BLOCK = 16384  # samples
_CLOCK = Fraction(1, 14_112_000)  # divides every usual sample rate


class Sound(SoundPackets):
    """Decodes to the lane's rate and layout."""

    def __init__(self, container: InputContainer, lane: Lane) -> None:
        super().__init__(container, lane)
        self.channels = av.AudioLayout(lane.layout).nb_channels
        codec = self.track.codec_context.codec.canonical_name
        # A decoder needs a run-up: two packets for AAC, far more for MP3's bit reservoir.
        self._run_up = round(self.rate_hz * (0.15 if codec == "aac" else 0.5))
        # Muxers stamp Vorbis packets up to a packet late. The track's opening shows by how much.
        self._jitter = round(self.rate_hz * (0.05 if codec == "vorbis" else 0.015))
        self._lateness = 0
        if codec == "vorbis" and (opening := list(islice(self._decode(0), 100))):
            self._lateness = _anchor(opening) - opening[0][0]

    def read(self, start: int, count: int) -> Iterator[Samples]:
        """Exactly `count` samples from `start` on, with silence wherever the source has none."""
        stop = start + count
        for at, block in self._placed(start):
            if at > start:
                yield from self.silence(min(at, stop) - start)
                start = min(at, stop)
            block = block[:, start - at : max(stop - at, 0)]
            if block.size:
                yield block
                start += block.shape[1]
            if start >= stop:
                return
        yield from self.silence(stop - start)

    def silence(self, count: int) -> Iterator[Samples]:
        for done in range(0, count, BLOCK):
            yield np.zeros((self.channels, min(BLOCK, count - done)), np.float32)

    def _placed(self, start: int) -> Iterator[Stamped]:
        """Blocks end to end, as a player plays them, unless the timestamps show a real gap or overlap."""
        blocks, run_up = self._decode(start - self._run_up), []
        for stamp, block in blocks:
            run_up.append((stamp, block))
            if stamp >= start and len(run_up) > 8:
                break
        if not run_up:
            return
        at = _anchor(run_up) - self._lateness
        for stamp, block in chain(run_up, blocks):
            if abs(stamp - self._lateness - at) > self._jitter:
                at = stamp - self._lateness
            yield at, block
            at += block.shape[1]

    def _decode(self, start: int) -> Iterator[Stamped]:
        resampler, shape, next_s = av.AudioResampler(), None, 0.0
        for packet in chain(self.packets(start), [None]):
            try:
                frames = self.track.codec_context.decode(packet)
            except av.FFmpegError:
                continue  # a tag or a damaged packet, which a player skips too
            for frame in frames:
                if shape != (shape := (frame.format.name, frame.layout.name, frame.sample_rate)):
                    resampler = av.AudioResampler("fltp", self.lane.layout, self.rate_hz)
                # Where a packet holds several frames, as in WMA, only the first is stamped.
                time_s = next_s if frame.pts is None else frame.pts * self._tick_s
                next_s = time_s + frame.samples / frame.sample_rate
                frame.pts, frame.time_base = round(time_s * _CLOCK.denominator), _CLOCK
                with suppress(av.error.ArgumentError):  # damage that decodes, to a layout that makes no sense
                    yield from self._stamped(resampler.resample(frame))
        yield from self._stamped(resampler.resample(None))

    def _stamped(self, frames: Iterable[av.AudioFrame | None]) -> Iterator[Stamped]:
        for frame in frames:
            if frame is not None and frame.time is not None:
                yield self.sample_at(frame.time), frame.to_ndarray()  # type: ignore[misc]


def _anchor(blocks: list[Stamped]) -> int:
    """Where the first block lies, by the vote of the longest blocks: their stamps agree with each other."""
    longest = max(block.shape[1] for _, block in blocks)
    votes, before = [], 0
    for stamp, block in blocks:
        if block.shape[1] > longest * 0.9:
            votes.append(stamp - before)
        before += block.shape[1]
    return median_low(votes)
