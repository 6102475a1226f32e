"""Joining a reel: one streamed pass that interleaves copied packets, rendered pieces and the audio lane."""

import heapq
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from operator import itemgetter
from pathlib import Path

import av
from av.container import OutputContainer

from mindframes_editor.cutting.audio.track import audio_packets
from mindframes_editor.cutting.containers import Container
from mindframes_editor.cutting.plan import Plan
from mindframes_editor.cutting.text import Subtitles, set_chapters, set_title, subtitle_packets
from mindframes_editor.cutting.video.track import video_packets
from mindframes_shared.domain.timeline import Cue
from mindframes_shared.media.probe import file_url
from mindframes_shared.runtime.progress import Progress, ignore
from mindframes_shared.storage.files import atomic_path

_MP4_OPTIONS = {"movflags": "+faststart", "movie_timescale": "90000"}  # the index first, for streaming
_OPTIONS = {"wav": {"rf64": "auto"}, "mp3": {"id3v2_version": "3"}}


def join_reel(
    source: Path,
    plan: Plan,
    pieces_folder: Path,
    lane_path: Path,
    output: Path,
    *,
    chapters: Sequence[Cue] = (),
    subtitles: Sequence[Subtitles] = (),
    progress: Progress = ignore,
) -> None:
    """Write the reel, whole or not at all. Chapters and subtitles are given in the source's time."""
    container, duration_s = plan.container, plan.duration_s
    with (
        _open_output(output, container) as file,
        ExitStack() as inputs,
    ):
        tracks = []
        if plan.stretches:
            tracks.append(video_packets(file, inputs, source, plan, pieces_folder))
        if plan.lane:
            tracks.append(audio_packets(file, inputs, source, plan.lane, container, lane_path))
            if plan.language:
                file.streams.audio[0].metadata["language"] = plan.language
        if codec := container.subtitle_codec:
            tracks += [subtitle_packets(file, codec, track, plan.spans) for track in subtitles]
        set_title(file, plan.title)
        set_chapters(file, chapters, plan.spans)
        due_s = 0.0
        for time_s, packet in heapq.merge(*tracks, key=itemgetter(0)):
            if time_s >= due_s:
                progress(min(time_s / duration_s, 1.0))
                due_s = time_s + 1
            file.mux_one(packet)
    progress(1.0)


@contextmanager
def _open_output(output: Path, container: Container) -> Iterator[OutputContainer]:
    options = _MP4_OPTIONS if container.is_mp4 else _OPTIONS.get(container.muxer, {})
    with atomic_path(output) as partial:
        file = av.open(file_url(partial), "w", format=container.muxer, container_options=options)
        try:
            yield file
        except BaseException:
            # Closing an MP4 rewrites all of it to put the index first. With the file gone, it gives up.
            partial.unlink(missing_ok=True)
            with suppress(av.FFmpegError):
                file.close()
            raise
        file.close()
