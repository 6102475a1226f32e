"""The reel's picture track: copied and encoded packets, on one clock."""

import heapq
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import av
from av.container import InputContainer, OutputContainer

from mindframes_editor.cutting.pieces import piece_path
from mindframes_editor.cutting.plan import Plan
from mindframes_editor.cutting.video import h264
from mindframes_editor.cutting.video.appearance import appearance_of
from mindframes_editor.cutting.video.picture import UPRIGHT, Picture, repacked
from mindframes_editor.cutting.video.stretches import Copy, Piece, Stretch
from mindframes_shared.media.packets import Packet
from mindframes_shared.media.probe import file_url, fraction, main_video, open_media

# Opening a file normally decodes its first frames, to learn what a piece's header already says.
_HEADER_ONLY = {"codec_whitelist": "none", "probesize": "32", "analyzeduration": "1"}


def video_packets(
    file: OutputContainer, inputs: ExitStack, source: Path, plan: Plan, folder: Path
) -> Iterator[tuple[float, Packet]]:
    """Add the picture track to `file`, and return its packets with their decode times."""
    container = inputs.enter_context(open_media(source))
    video = main_video(container)
    assert video is not None
    picture = Picture(container, video)
    copies = [stretch.copy for stretch in plan.stretches if stretch.copy]
    pieces = plan.pieces
    if copies:
        track = file.add_stream_from_template(video, opaque=True)
        track.codec_context.sample_aspect_ratio = picture.aspect
    else:
        track = _add_encoded_track(file, picture, pieces[0], folder, plan.container.is_mp4)
    frames = _Frames(picture, track, folder)
    if copies and picture.header and plan.container.lists_sets:
        # Some decoders take parameter sets from the header alone. All edges share one pair.
        edge_sets = frames.sets_of(pieces[0]) if pieces else ()
        header = picture.header.listing([*plan.parameter_sets, *edge_sets])
        if header != picture.header:
            track.codec_context.extradata = header.extradata()
    track.time_base = picture.tick_s
    track.codec_context.framerate = picture.fps
    reorder = max([copy.reorder for copy in copies] + [_reorder(picture, piece) for piece in pieces[:1]])
    return _timed(frames, plan.stretches, reorder)


def _add_encoded_track(
    file: OutputContainer, picture: Picture, piece: Piece, folder: Path, is_mp4: bool
) -> av.VideoStream:
    with av.open(file_url(piece_path(folder, piece)), format="nut") as sample:
        if not sample.streams.video or not sample.streams.video[0].codec_context.pix_fmt:
            raise picture.damage_at(piece.first)
        track = file.add_stream_from_template(sample.streams.video[0], opaque=True)
    appearance = appearance_of(picture, piece.encoding)
    for name, code in appearance.colour.items():
        setattr(track.codec_context, name, code)
    track.codec_context.sample_aspect_ratio = appearance.aspect
    if is_mp4 and picture.matrix != UPRIGHT:
        track.set_display_matrix(picture.matrix)
    if is_mp4 and piece.encoding.encoder == "libx265":
        track.codec_context.codec_tag = "hvc1"  # the only tag that Apple's players take
    return track


def _reorder(picture: Picture, piece: Piece) -> int:
    if piece.encoding.encoder == "libvpx-vp9":
        return 0
    return min(picture.reorder, 2) if piece.encoding.is_edge else 2


class _Frames:
    """The packets of a stretch, with the source's display times, framed for `track`.

    H.264's parameter sets are also sent at each switch, for decoders that read only a header's first pair.
    """

    def __init__(self, picture: Picture, track: av.VideoStream, folder: Path) -> None:
        self.picture, self.track, self.folder = picture, track, folder
        is_h264 = track.codec_context.name == "h264"
        self.header = h264.Header.read(track.codec_context.extradata) if is_h264 else None
        self.has_switched = False  # whether the decoder last got other parameter sets than the track's first

    def of(self, stretch: Stretch) -> Iterator[Packet]:
        for part in stretch.parts:
            yield from self._copied(part) if isinstance(part, Copy) else self._encoded(part)

    def sets_of(self, piece: Piece) -> tuple[bytes, ...]:
        with self._open(piece) as file:
            return _header_of(file).sets

    def _open(self, piece: Piece) -> InputContainer:
        return av.open(file_url(piece_path(self.folder, piece)), format="nut", container_options=_HEADER_ONLY)

    def _copied(self, copy: Copy) -> Iterator[Packet]:
        packets = self.picture.packets(copy.first)
        opening = next(p for p in packets if p.pts == copy.first and p.is_keyframe and not p.is_discard)
        if self.header and (self.has_switched or not self.header.length_bytes):
            opening = repacked(opening, self.header.with_sets(bytes(opening)), opening.pts)
        self.has_switched = False
        yield opening
        yield from islice(packets, copy.count - 1)

    def _encoded(self, piece: Piece) -> Iterator[Packet]:
        with self._open(piece) as file:
            own = _header_of(file)
            is_foreign = self.header is not None and own.sets != self.header.sets
            needs_sets, self.has_switched = is_foreign or self.has_switched, is_foreign
            is_empty = True
            for packet in _from_first(file, piece, self.picture):
                if self.header:
                    units = [unit for unit in own.split(bytes(packet)) if h264.kind(unit) != h264.SEI]
                    sets = own.sets if needs_sets and packet.is_keyframe else ()
                    packet = repacked(packet, self.header.join([*sets, *units]), packet.pts)
                is_empty = False
                yield packet
        if is_empty:
            raise self.picture.damage_at(piece.first)


def _header_of(piece: InputContainer) -> h264.Header:
    return h264.Header.read(piece.streams.video[0].codec_context.extradata)


def _from_first(file: InputContainer, piece: Piece, picture: Picture) -> Iterator[Packet]:
    """A piece's packets, back on the source's clock."""
    ticks, zero = fraction(file.streams.video[0].time_base) / picture.tick_s, None
    for packet in file.demux():
        if packet.size and packet.pts is not None:
            zero = packet.pts if zero is None else zero
            packet.pts = piece.first + (packet.pts - zero) * ticks.numerator // ticks.denominator
            packet.duration = 0
            yield packet


def _timed(frames: _Frames, stretches: tuple[Stretch, ...], reorder: int) -> Iterator[tuple[float, Packet]]:
    """Move each stretch to its place in the reel, and rebuild the decode times: they are the display times
    in order, `reorder` frames late."""
    track, tick_s = frames.track, frames.picture.tick_s
    frame_ticks, seconds = max(1, round(1 / frames.picture.fps / tick_s)), float(tick_s)
    waiting: list[int] = []
    at, decode_time = 0, None
    for stretch in stretches:
        end = at + stretch.end - stretch.start
        last = stretch.parts[-1].stop - 1
        for packet in frames.of(stretch):
            source_time = packet.pts or 0
            # A frame that is held over from outside the stretch shows from its start.
            time = at + source_time - stretch.start if stretch.start <= source_time < stretch.end else at
            if decode_time is None:
                waiting = [time - frame_ticks * lag for lag in range(reorder, 0, -1)]
                decode_time = time - frame_ticks * (reorder + 1)
            # Browsers' recordings repeat timestamps, which muxers refuse.
            decode_time = max(heapq.heappushpop(waiting, time), decode_time + 1)
            packet.pts, packet.dts = max(time, decode_time), decode_time
            packet.duration = (
                end - time if source_time >= last else min(packet.duration or frame_ticks, end - time)
            )
            packet.stream, packet.time_base = track, tick_s
            yield decode_time * seconds, packet
        at = end
