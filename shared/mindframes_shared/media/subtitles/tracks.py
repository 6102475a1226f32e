"""The text track inside a media file."""

import av
from av.container import InputContainer
from av.stream import Disposition
from av.subtitles.subtitle import AssSubtitle

from mindframes_shared.domain.timeline import Span
from mindframes_shared.media.packets import Packet, demux
from mindframes_shared.media.probe import origin_s
from mindframes_shared.media.subtitles.blocks import Block
from mindframes_shared.media.subtitles.cues import FoundTranscript, to_transcript
from mindframes_shared.media.subtitles.markup import Dialect

# These are read from their packets, since FFmpeg's decoders drop words that look like markup.
DIALECTS: dict[str, Dialect] = {"subrip": "subrip", "webvtt": "webvtt", "mov_text": "plain"}


def read_track(container: InputContainer) -> FoundTranscript:
    """The default text track, or else the first. A forced track holds only signs and foreign lines."""
    tracks = [
        track
        for track in container.streams.subtitles
        if track.codec_context
        and track.codec_context.codec.text_sub
        and Disposition.forced not in track.disposition
    ]
    if not tracks:
        return FoundTranscript()
    track = max(tracks, key=lambda track: Disposition.default in track.disposition)
    codec, zero_s = track.codec_context.codec.canonical_name, origin_s(container)
    blocks = (
        block_of(packet, f"number {number}", codec, zero_s)
        for number, packet in enumerate(demux(container, track), 1)
    )
    return to_transcript(blocks, DIALECTS.get(codec, "plain"), "the video's subtitle track")


def block_of(packet: Packet, place: str, codec: str, zero_s: float) -> Block:
    try:
        lines = _text(packet, codec).splitlines()
    except av.FFmpegError:
        return Block(place, None)
    if packet.pts is None:
        return Block(place, None, lines)
    start_s = float(packet.pts * packet.time_base) - zero_s
    end_s = start_s + float((packet.duration or 0) * packet.time_base)
    return Block(place, Span(round(start_s, 3), round(end_s, 3)), lines)


def _text(packet: Packet, codec: str) -> str:
    data = bytes(packet)
    if codec == "mov_text":  # the text's length, the text, and then its styles
        data = data[2 : 2 + int.from_bytes(data[:2])]
    elif codec not in DIALECTS:
        data = b"\n".join(part.dialogue for part in packet.decode() if isinstance(part, AssSubtitle))
    return data.decode(errors="replace")
