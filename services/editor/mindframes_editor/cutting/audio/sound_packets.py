"""Finding a source's sound packets by sample number, counted from video time 0."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain

from av.container import InputContainer

from mindframes_editor.cutting.audio.lane import Clip, Lane
from mindframes_shared.media.packets import Packet, packets_from
from mindframes_shared.media.probe import main_audio, origin_s


class SoundPackets:
    def __init__(self, container: InputContainer, lane: Lane) -> None:
        track = main_audio(container)
        assert track is not None
        self.track = track
        self.rate_hz, self.size = lane.rate_hz, lane.packet
        self._container, self.lane = container, lane
        self._origin_s, self._tick_s = origin_s(container), float(track.time_base or 1)
        # Matroska rounds times to milliseconds, but packets lie on a grid that the first one fixes.
        self._grid, self._rounding = 0, 0.0
        if lane.may_copy and (first := next(self.packets(0), None)):
            self._grid = self.sample_at((first.pts or 0) * self._tick_s)
            self._rounding = 1.5 * self._tick_s * self.rate_hz

    def sample_at(self, timestamp_s: float) -> int:
        sample = round((timestamp_s - self._origin_s) * self.rate_hz)
        off_grid = (sample - self._grid + self.size // 2) % self.size - self.size // 2
        return sample - off_grid if abs(off_grid) <= self._rounding else sample

    def packets(self, sample: int) -> Iterator[Packet]:
        """The packets from a little before `sample` on."""
        tick = math.floor((sample / self.rate_hz + self._origin_s) / self._tick_s)
        early = tick - 0.2 / self._tick_s  # a seek by the picture's index may land a whole GOP before
        return (
            p
            for p in packets_from(self._container, self.track, tick)
            if p.pts is None or p.pts + (p.duration or 0) >= early
        )

    def nearest(self, sample: int) -> tuple[int, Iterator[Packet]] | None:
        """The packet that starts nearest to `sample` and those after it, with where it starts."""
        packets = self.packets(sample - self.size)
        for packet in packets:
            start = self.start_of(packet)
            if start >= sample - self.size // 2:
                return start, chain([packet], packets)
        return None

    def replacing(self, clips: Sequence[Clip], at: int) -> Iterator[Packet]:
        """The source's packets for the reel from its sample `at` on, which lies in a copied clip."""
        clip = clips[bisect_right(clips, at, key=lambda clip: clip.at) - 1]
        found = self.nearest(clip.start + at - clip.at)
        assert found is not None
        return found[1]

    def start_of(self, packet: Packet) -> int:
        return self.sample_at((packet.pts or 0) * self._tick_s)
