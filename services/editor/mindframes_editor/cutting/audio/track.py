"""The reel's sound track: the lane's encoded packets, with the source's own in the holes between them."""

import struct
from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer, OutputContainer
from av.packet import PacketSideData, packet_sidedata_type_from_literal

from mindframes_editor.cutting.audio.lane import AAC_PACKET, LANE_ORIGIN, Lane, add_track
from mindframes_editor.cutting.audio.sound_packets import SoundPackets
from mindframes_editor.cutting.containers import Container
from mindframes_shared.media.packets import Packet
from mindframes_shared.media.probe import file_url, open_media


def audio_packets(
    file: OutputContainer, inputs: ExitStack, source: Path, lane: Lane, container: Container, lane_path: Path
) -> Iterator[tuple[float, Packet]]:
    """Add the sound track to `file`, and return its packets with their times."""
    rendered = inputs.enter_context(av.open(file_url(lane_path), format="nut"))
    if lane.is_lossless:
        return _encoded(rendered, add_track(file, lane.encoder, lane), lane)
    packets: Iterator[tuple[int, Packet]]
    packets = ((packet.pts - LANE_ORIGIN, packet) for packet in rendered.demux() if packet.pts is not None)
    if lane.may_copy:
        packets = _filled(packets, SoundPackets(inputs.enter_context(open_media(source)), lane))
    if lane.encoder != "aac":
        track = add_track(file, lane.encoder, lane)
        track.codec_context.open()
        return _timed(packets, track, lane, track.codec_context.frame_size)
    if not container.is_mp4:
        # Only an edit list hides AAC's priming packet from every player; elsewhere it would delay the sound.
        packets = ((at, packet) for at, packet in packets if at >= 0)
    return _timed(packets, file.add_stream_from_template(rendered.streams.audio[0]), lane, AAC_PACKET)


def _filled(encoded: Iterator[tuple[int, Packet]], sound: SoundPackets) -> Iterator[tuple[int, Packet]]:
    expected = 0
    for at, packet in encoded:
        if at > expected:
            copied = sound.replacing(sound.lane.clips, expected)
            yield from zip(range(expected, at, sound.size), copied, strict=False)
        yield at, packet
        expected = at + sound.size


def _timed(
    packets: Iterator[tuple[int, Packet]], track: av.AudioStream, lane: Lane, size: int
) -> Iterator[tuple[float, Packet]]:
    tick_s, rate_hz, samples = Fraction(1, lane.rate_hz), lane.rate_hz, lane.samples
    for at, packet in packets:
        packet.pts = packet.dts = at
        packet.duration, packet.stream, packet.time_base = size, track, tick_s
        if at < 0 or at + size > samples:
            packet.duration = min(size, samples - at)
            _mark_padding(packet, max(-at, 0), size - packet.duration)
        yield at / rate_hz, packet


def _mark_padding(packet: Packet, before: int, after: int) -> None:
    """Say how many samples at each end are only the encoder's padding (AV_PKT_DATA_SKIP_SAMPLES)."""
    data = struct.pack("<IIBB", before, after, 0, 0)
    note = PacketSideData(packet_sidedata_type_from_literal("skip_samples"), len(data))  # type: ignore[call-arg]
    note.update(data)
    packet.set_sidedata(note)


def _encoded(rendered: InputContainer, track: av.AudioStream, lane: Lane) -> Iterator[tuple[float, Packet]]:
    """A lossless lane, from plain samples to the output's own format."""
    at = 0
    for frame in chain(rendered.decode(audio=0), [None]):
        if frame is not None:
            frame.pts, at = at, at + frame.samples
        for packet in track.encode(frame):
            yield at / lane.rate_hz, packet
