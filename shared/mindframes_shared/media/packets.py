"""Reading one track of an open media file from any time on, wherever its format's seeks land."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice
from typing import Any, TypeAlias

import av
from av.container import InputContainer
from av.stream import Discard, Disposition, Stream

Packet: TypeAlias = "av.Packet[Any]"  # generic in the stubs only


def packets_from(container: InputContainer, track: Stream, tick: int) -> Iterator[Packet]:
    """One track's packets, from a keyframe shown no later than `tick`, or else from the first."""
    _read_only(container, track)
    # A seek goes by decode time, or lands between keyframes (MPEG-TS), so check it and step back.
    step = math.ceil(1 / float(track.time_base or 1))
    # Matroska indexes its picture only, and all its tracks share one clock.
    pictures = (
        video for video in container.streams.video if not video.disposition & Disposition.attached_pic
    )
    guide = next(pictures, track) if container.format.name.startswith("matroska") else track
    target = tick
    while True:
        at_start = target < (track.start_time or 0) - step / 2
        packets = _seek(container, track, track if at_start else guide, target, at_start)
        for packet in packets:
            if packet.is_keyframe and (at_start or (packet.pts is not None and packet.pts <= tick)):
                return chain([packet], packets)
            if not at_start and (packet.is_keyframe or (packet.dts or 0) > tick):
                break
        if at_start:
            return iter(())
        target -= step
        step *= 2


def _seek(
    container: InputContainer, track: Stream, guide: Stream, tick: int, at_start: bool
) -> Iterator[Packet]:
    """The packets from wherever a seek lands, but only those whose times can be trusted."""
    by: Stream | None = guide
    if container.format.name == "concat":  # it fails to reach another part on a track's own clock
        by, tick = None, math.floor(tick * (guide.time_base or 1) * av.time_base)
    try:
        container.seek(tick, stream=by)
    except av.FFmpegError:
        if not at_start:
            return iter(())  # MP3 and ADTS would read on from where they were, counting from 0
        container.seek(tick, stream=by, backward=False)
    packets = demux(container, track)
    if container.format.name in ("mpeg", "concat") and not at_start:  # joined parts may be "mpeg"
        # The seek lands inside a frame. Times are one frame out until the next that the file itself states.
        return dropwhile(lambda packet: packet.pos is None, islice(packets, 1, None))
    return packets


def demux(container: InputContainer, *tracks: Stream) -> Iterator[Packet]:
    """These tracks' packets, from wherever the file stands."""
    _read_only(container, *tracks)
    while tracks:
        # In MPEG-TS and FLV a new track may appear at any point, and PyAV then fails to look it up.
        # After 64 kB of damage, MPEG-TS asks to be tried again.
        with suppress(IndexError, BlockingIOError):
            yield from (packet for packet in container.demux(*tracks) if packet.size)
            return


def frame_at(container: InputContainer, video: av.VideoStream, tick: int) -> av.VideoFrame | None:
    """The frame on screen at `tick`; before the first frame, that one."""
    shown = None
    near = 0.5 / float(video.time_base or 1)
    for packet in chain(packets_from(container, video, tick), [None]):
        # Earlier frames matter only if others refer to them.
        is_long_past = packet is not None and (packet.pts or 0) < tick - near
        video.codec_context.skip_frame = "NONREF" if is_long_past else "DEFAULT"
        for frame in video.decode(packet):
            if (frame.pts or 0) > tick:
                return shown or frame
            shown = frame
    return shown


def _read_only(container: InputContainer, *tracks: Stream) -> None:
    for other in container.streams:
        other.discard = Discard.default if other in tracks else Discard.all
