"""Reading a source's picture track: its clock, its packets, and how it is meant to look."""

import math
import struct
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice, pairwise

import av
from av.container import InputContainer
from av.sidedata.sidedata import Type as SideData

from mindframes_editor.cutting.video import h264
from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.times import format_time
from mindframes_shared.media.packets import Packet, packets_from
from mindframes_shared.media.probe import format_name, fraction, frame_rate, origin_s
from mindframes_shared.runtime.progress import Progress

MAX_REORDER = 16  # frames; the most that H.264 and HEVC allow
PQ, HLG = 16, 18  # transfer characteristics, ITU-T H.273
UPRIGHT = (1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 30)
_TRAITS = ("width", "height", "color_range", "color_primaries", "color_trc", "colorspace")


@dataclass
class Scan:
    """Frames in decode order. Times are ticks of the source's clock."""

    times: list[int | None] = field(default_factory=list)  # None: decoded, but hidden by an edit list
    keyframes: list[int] = field(default_factory=list)  # their times
    entries: list[int] = field(default_factory=list)  # places in `times` where a copy may begin
    end: int = 0  # when the last frame ends
    sets: set[bytes] = field(default_factory=set)  # H.264's parameter sets that come in the stream


class Picture:
    def __init__(self, container: InputContainer, track: av.VideoStream) -> None:
        self.container = container
        self.track = track
        self.decoder = track.codec_context
        self.codec = track.codec_context.codec.canonical_name
        self.tick_s = fraction(track.time_base)
        self.fps = frame_rate(track)
        self.aspect = fraction(track.sample_aspect_ratio)
        self.is_hdr = self.decoder.color_trc in (PQ, HLG)
        self.is_rgb = bool((layout := self.decoder.format) and (layout.is_rgb or layout.has_palette))
        self.is_interlaced = self.decoder.field_order > 1  # after "unknown" and "progressive"
        self.header = h264.Header.read(self.decoder.extradata) if self.codec == "h264" else None
        self.reorder = self.decoder.reorder_depth
        # Decoding overwrites these, and pieces share their parameter sets only if all start from the same.
        self.traits = {name: getattr(self.decoder, name) for name in _TRAITS}
        self._origin_s = origin_s(container)

    def tick(self, time_s: float) -> int:
        """The first tick at or after a video time, forgiving the rounding of either."""
        slack_s = min(float(self.tick_s) / 2, 0.0005) + 1e-6
        return math.ceil((self._origin_s + time_s - slack_s) / self.tick_s)

    def time_s(self, tick: int) -> float:
        return max(0.0, round(float(tick * self.tick_s) - self._origin_s, 6))

    def damage_at(self, tick: int) -> InputError:
        when = format_time(self.time_s(tick))
        return InputError(f"The video cannot be decoded at {when}; copy or download it again.")

    def packets(self, tick: int) -> Iterator[Packet]:
        """Packets from a keyframe shown no later than `tick`."""
        if not self.lacks_display_times:
            return packets_from(self.container, self.track, tick)
        # Each packet lends its time to the frame that comes out of the decoder in its turn.
        lead = (self.track.start_time or 0) - (next(self._opening()).dts or 0)
        packets = packets_from(self.container, self.track, tick - lead)
        return (repacked(packet, bytes(packet), (packet.dts or 0) + lead) for packet in packets)

    def feed(self, first: int, stop: int) -> Iterator[Packet]:
        """The packets that decoding the frames shown from `first` up to `stop` needs."""
        later: list[Packet] = []  # needed only if a wanted frame follows them
        for packet in self.packets(first):
            later.append(packet)
            if packet.pts is None or packet.pts < stop:
                yield from later
                later.clear()
            elif len(later) > MAX_REORDER:
                break
        if self.lacks_display_times:
            yield from later

    def frames(self, first: int, stop: int, progress: Progress) -> Iterator[av.VideoFrame]:
        """Decode the frames shown from `first` up to `stop`."""
        turns: deque[int | None] = deque()
        for packet in chain(self.feed(first, stop), [None]):
            time = None if packet is None else packet.pts
            progress(0.0 if time is None else min(max(time - first, 0) / (stop - first), 1))
            turns.append(time)
            # Earlier frames matter only if others refer to them.
            may_skip = time is not None and time < first and not self.lacks_display_times
            self.decoder.skip_frame = "NONREF" if may_skip else "DEFAULT"
            for frame in self._decode(packet):
                if self.lacks_display_times:
                    frame.pts = turns.popleft()
                if frame.pts is not None and first <= frame.pts < stop:
                    yield frame

    def scan(self, first: int, stop: int, progress: Progress) -> Scan:
        """Every frame from the keyframe before `first` to a few after `stop`."""
        scan, beyond = Scan(), 0
        times, latest, header = scan.times, -math.inf, self.header
        frame_ticks = math.ceil(1 / self.fps / self.tick_s)
        for packet in self.packets(first):
            time = None if packet.is_discard else packet.pts
            times.append(time)
            stands_alone = header is None
            if header and not header.starts_with_slice(packet):
                sets, stands_alone = header.opening(bytes(packet))
                scan.sets.update(sets)
            if time is None:
                continue
            if packet.is_keyframe:
                progress(min(max(time - first, 0) / (stop - first), 1))
                scan.keyframes.append(time)
                if stands_alone:
                    scan.entries.append(len(times) - 1)
            if time > latest:
                latest, scan.end = time, time + (packet.duration or frame_ticks)
            beyond = beyond + 1 if time >= stop else 0
            if beyond > MAX_REORDER:
                break
        return scan

    def keyframes(self) -> list[int]:
        """The times of the keyframes, from the index where there is a whole one."""
        opening = next(self.packets(self.tick(0)), None)  # Matroska reads its index at the first seek
        if opening is None or opening.pts is None:
            return []
        index, name = self.track.index_entries, format_name(self.container)
        if not (len(index) == self.track.frames if name == "mov" else name == "matroska" and len(index) > 1):
            return [p.pts for p in self.packets(self.tick(0)) if p.is_keyframe and p.pts is not None]
        times, at = [], index.search_timestamp(index[0].timestamp, backward=False)
        while at >= 0:
            times.append(index[at].timestamp)
            at = index.search_timestamp(times[-1] + 1, backward=False)
        # MP4 lists decode times. Keyframes lead their display times by the same amount throughout.
        lead = opening.pts - opening.dts if name == "mov" and opening.dts is not None else 0
        return [time + lead for time in times]

    def side_data(self, kind: SideData, layout: str) -> tuple[int, ...] | None:
        """One of FFmpeg's structures about the track, unpacked. PyAV shows them only on frames."""
        data = self._side_data.get(kind)
        return struct.unpack_from(layout, data) if data else None

    @cached_property
    def matrix(self) -> tuple[int, ...]:
        """How to turn and flip the picture for display."""
        return self.side_data(SideData.DISPLAYMATRIX, "9i") or UPRIGHT

    @cached_property
    def _side_data(self) -> dict[SideData, bytes]:
        frame = next(self._opening_frames(), None)
        return {kind: bytes(data) for kind, data in frame.side_data.items()} if frame else {}

    @cached_property
    def lacks_display_times(self) -> bool:
        """Whether B-frames are stamped in decode order, as in AVI or an MP4 without `ctts`."""
        if not self.reorder or not _is_in_order(islice(self._opening(), 300)):
            return False
        return not _is_in_order(islice(self._opening_frames(), 30))

    def _opening(self) -> Iterator[Packet]:
        return packets_from(self.container, self.track, self.tick(0))

    def _opening_frames(self) -> Iterator[av.VideoFrame]:
        self.decoder.skip_frame = "DEFAULT"
        return chain.from_iterable(map(self._decode, chain(self._opening(), [None])))

    def _decode(self, packet: "Packet | None") -> list[av.VideoFrame]:
        try:
            return self.decoder.decode(packet)
        except (av.InvalidDataError, av.error.PermissionError):  # older decoders fail with a bare -1
            return []  # a player skips a damaged frame too


def repacked(packet: Packet, data: bytes, time: int | None) -> Packet:
    changed: Packet = av.Packet(data)
    changed.pts, changed.duration, changed.is_keyframe = time, packet.duration, packet.is_keyframe
    return changed


def _is_in_order(items: "Iterable[Packet | av.VideoFrame]") -> bool:
    return all(earlier <= later for earlier, later in pairwise(item.pts or 0 for item in items))
