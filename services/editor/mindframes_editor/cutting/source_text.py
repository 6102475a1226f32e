"""A source's own chapters and subtitles, for a cut to keep."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from av.stream import Disposition
from av.subtitles.stream import SubtitleStream

from mindframes_editor.cutting.containers import Container
from mindframes_editor.cutting.text import Subtitles
from mindframes_shared.domain.timeline import Cue
from mindframes_shared.media.packets import Packet, demux
from mindframes_shared.media.probe import open_media, origin_s, probe, tag
from mindframes_shared.media.subtitles import find_transcript, is_transcript_name
from mindframes_shared.media.subtitles.markup import read_markup
from mindframes_shared.media.subtitles.tracks import DIALECTS, block_of

_KEPT_FLAGS = Disposition.default | Disposition.forced | Disposition.hearing_impaired


def own_chapters(source: Path) -> list[Cue]:
    numbered = enumerate(probe(source).chapters, 1)
    return [replace(chapter, text=chapter.text or f"Chapter {number}") for number, chapter in numbered]


def own_subtitles(source: Path, container: Container, warn: Callable[[str], None]) -> list[Subtitles]:
    """Every track of text, line for line. Where there is none, the subtitle file beside the source."""
    if container.video_encoder is None:
        return []
    with open_media(source) as file:
        tracks = [t for t in file.streams.subtitles if t.codec_context and t.codec_context.codec.text_sub]
        if len(tracks) < len(file.streams.subtitles):
            warn(f"Subtitles of {source.name} that are pictures, and not text, are left out.")
        if container.subtitle_codec is None:
            if tracks:
                warn("This kind of file holds no subtitles; .mp4 and .mkv would keep them.")
            return []
        packets: dict[int, list[Packet]] = {track.index: [] for track in tracks}
        for packet in demux(file, *tracks):  # in one pass, since each means reading through the file
            packets[packet.stream_index].append(packet)
        found = [_subtitles(track, packets[track.index], origin_s(file)) for track in tracks]
    if found or not any(is_transcript_name(source, path) for path in source.parent.glob("*")):
        return found
    beside = find_transcript(source)
    for caveat in beside.caveats:
        warn(caveat)
    return [Subtitles(beside.cues)]


def _subtitles(track: SubtitleStream, packets: list[Packet], zero_s: float) -> Subtitles:
    codec, cues = track.codec_context.codec.canonical_name, []
    for block in (block_of(packet, "", codec, zero_s) for packet in packets):
        if block.span:
            lines = read_markup("\n".join(block.lines), DIALECTS.get(codec, "plain"))
            cues.append(Cue(block.span.start_s, block.span.end_s, "\n".join(line.text for line in lines)))
    tags = {name: text for name in ("language", "title") if (text := tag(name, track.metadata))}
    return Subtitles(cues, tags, track.disposition & _KEPT_FLAGS)
