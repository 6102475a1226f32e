"""Cutting, against smartcut, MoviePy and ffmpeg, whole process, on the sources of `bench.sources`.

`cut` keeps 20% as separate 20 s ranges placed without regard to keyframes. `reel` also reads and scores an
hour of EEG; its peers are handed the moments that it chose. The stream copy is the limit, and is not exact:
it keeps too many frames. PSNR is of luma against the source, over the same frames for each cutter: those
that `cut` encodes, or for the other codecs every tenth. A job that takes a few seconds on H.264 is
timed three times, for the median; the others once.
"""

import json
import random
import subprocess
import sys
import venv
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from numpy.typing import NDArray

from bench import sources
from bench.harness import CACHE, MINDFRAMES, Run, table, timed
from mindframes_editor.cutting.containers import container_for
from mindframes_editor.cutting.plan import plan_reel
from mindframes_shared.domain.timeline import Span

PEERS = ("smartcut==1.7", "moviepy==2.2.1")
MOVIEPY = """
import json, sys
from moviepy import VideoFileClip, concatenate_videoclips
video = VideoFileClip(sys.argv[1])
clips = [video.subclipped(*span) for span in json.loads(sys.argv[3])]
concatenate_videoclips(clips).write_videofile(sys.argv[2], logger=None, temp_audiofile=sys.argv[2] + ".mp3")
"""
RANGE_S = 20
CONTAINERS = {".mp4": "MP4", ".webm": "WebM"}
QUICK_ENCODING = {
    ".mp4": "-c:v libx264 -preset veryfast -crf 18",
    ".webm": "-c:v libvpx-vp9 -deadline realtime -cpu-used 7 -row-mt 1 -crf 20 -b:v 0",
}

Command = Sequence[object]
Row = list[object]


def measure() -> str:
    with TemporaryDirectory(dir=sources.h264(10).parent) as name:
        folder = Path(name)
        rows = [*_reel(folder), *_cut(folder), *_other_codec("vp9", folder), *_other_codec("hevc", folder)]
        rows.append(_long_cut(folder))
    return table(
        ["Job", "Cutter", "Wall s", "CPU s", "Time over ours", "Peak MB", "File MB", "PSNR dB"], rows
    )


def _reel(folder: Path) -> Iterator[Row]:
    job, source, output = "`reel`, 1 h H.264 and 1 h EEG", sources.h264(60), folder / "reel.mp4"
    command = [*MINDFRAMES, "reel", source, sources.muselsl_csv(60), "-o", output]
    report = json.loads(subprocess.check_output([*map(str, command), "--json"]))
    spans = [Span(moment["start_s"], moment["end_s"]) for moment in report["moments"]]
    ours = timed(command, repeats=3)
    yield _row(job, "MindFrames", ours, ours, output)
    yield _row("", "smartcut", timed(smartcut(source, spans, output)), ours, output)
    yield _row("", "stream copy", timed(stream_copy(source, spans, output), repeats=3), ours, output)


def _cut(folder: Path) -> Iterator[Row]:
    source, spans, output = sources.h264(10), ranges(10), folder / "cut.mp4"
    wanted = _encoded_frames(source, spans)
    ours = timed(cut(source, spans, output), repeats=3)
    yield _row(
        "`cut`, 10 min H.264", "MindFrames", ours, ours, output, psnr_db(source, spans, output, wanted)
    )
    for name, peer in (("smartcut", smartcut), ("MoviePy", moviepy)):
        run = timed(peer(source, spans, output))
        yield _row("", name, run, ours, output, psnr_db(source, spans, output, wanted))
    yield _row("", "stream copy", timed(stream_copy(source, spans, output), repeats=3), ours, output)


def _other_codec(codec: str, folder: Path) -> Iterator[Row]:
    """VP9 is copied only into WebM. ffmpeg gets the same codecs to write, and so the same job."""
    source, spans = sources.transcoded(codec, 5), ranges(5)
    output = folder / f"other{source.suffix}"
    wanted = set(range(0, len(spans) * RANGE_S * sources.FPS, 10))
    ours = timed(cut(source, spans, output))
    job = f"`cut`, 5 min {codec.upper()} to {CONTAINERS[output.suffix]}"
    yield _row(job, "MindFrames", ours, ours, output, psnr_db(source, spans, output, wanted))
    run = timed(trim_and_concat(source, spans, output))
    yield _row("", "ffmpeg trim and concat", run, ours, output, psnr_db(source, spans, output, wanted))


def _long_cut(folder: Path) -> Row:
    run = timed(cut(sources.h264(180), ranges(180)[::3], folder / "long.mp4"))
    return _row("`cut`, 36 ranges of 3 h H.264", "MindFrames", run, run, folder / "long.mp4")


def _row(job: str, cutter: str, run: Run, ours: Run, output: Path, psnr: float | None = None) -> Row:
    times = [f"{run.wall_s:.2f}", f"{run.cpu_s:.1f}", f"{run.wall_s / ours.wall_s:.2f}x"]
    sizes = [f"{run.peak_mb:.0f}", f"{output.stat().st_size / 1e6:.1f}"]
    return [job, cutter, *times, *sizes, f"{psnr:.1f}" if psnr else ""]


def ranges(minutes: int) -> list[Span]:
    """One range in every 100 s, on tenths of a second, so that every cutter agrees on its frames."""
    chance = random.Random(minutes)
    starts_s = [block * 100 + chance.randrange(1, 790) / 10 for block in range(minutes * 60 // 100)]
    return [Span(start_s, start_s + RANGE_S) for start_s in starts_s]


def cut(source: Path, spans: Sequence[Span], output: Path) -> Command:
    keep = ",".join(f"{span.start_s:.3f}-{span.end_s:.3f}" for span in spans)
    return [*MINDFRAMES, "cut", source, "--keep", keep, "-o", output]


def smartcut(source: Path, spans: Sequence[Span], output: Path) -> Command:
    keep = ",".join(f"{span.start_s:.6f},{span.end_s:.6f}" for span in spans)
    return [_peers() / "smartcut", source, output, "--keep", keep, "--log-level", "error"]


def moviepy(source: Path, spans: Sequence[Span], output: Path) -> Command:
    pairs = json.dumps([(span.start_s, span.end_s) for span in spans])
    return [_peers() / "python", "-c", MOVIEPY, source, output, pairs]


def stream_copy(source: Path, spans: Sequence[Span], output: Path) -> Command:
    script = output.with_suffix(".ffconcat")
    script.write_text("".join(f"file '{source}'\ninpoint {s.start_s}\noutpoint {s.end_s}\n" for s in spans))
    return [*sources.FFMPEG, "-y", "-f", "concat", "-safe", 0, "-i", script, "-c", "copy", output]


def trim_and_concat(source: Path, spans: Sequence[Span], output: Path) -> Command:
    graph = ""
    for number, span in enumerate(spans):
        edges = f"{span.start_s - 0.002:.3f}:{span.end_s - 0.002:.3f}"
        graph += f"[0:v]trim={edges},setpts=PTS-STARTPTS[v{number}];"
        graph += f"[0:a]atrim={edges},asetpts=PTS-STARTPTS[a{number}];"
    graph += "".join(f"[v{number}][a{number}]" for number in range(len(spans))) + f"concat={len(spans)}:1:1"
    encoding = ["-fps_mode", "passthrough", *QUICK_ENCODING[output.suffix].split()]
    return [*sources.FFMPEG, "-y", "-i", source, "-filter_complex", graph, *encoding, output]


def _peers() -> Path:
    """The programs of the peers' own environment: smartcut pins an older PyAV."""
    programs = CACHE / "peers" / "bin"
    if not (programs / "smartcut").exists():
        venv.create(programs.parent, with_pip=True, clear=True)
        subprocess.run([programs / "pip", "install", "--quiet", *PEERS], check=True, stdout=sys.stderr)
    return programs


def _encoded_frames(source: Path, spans: Sequence[Span]) -> set[int]:
    """The numbers, in the reel, of the frames that `cut` encodes."""
    numbers, at = set(), 0
    for stretch in plan_reel(source, spans, container_for(".mp4"), exact=True).stretches:
        for part in stretch.parts:
            numbers |= set() if part is stretch.copy else set(range(at, at + part.count))
            at += part.count
    return numbers


def psnr_db(source: Path, spans: Sequence[Span], reel: Path, wanted: set[int]) -> float:
    originals = (frame for span in spans for frame in _frames(source, span))
    copies = _frames(reel, Span(-1, np.inf))
    pairs = enumerate(zip(originals, copies, strict=False))  # smartcut hides its last frame
    errors = [
        np.mean((_luma(original) - _luma(copy)) ** 2)
        for number, (original, copy) in pairs
        if number in wanted
    ]
    return float(10 * np.log10(255**2 / np.mean(errors)))


def _frames(path: Path, span: Span) -> Iterator[av.VideoFrame]:
    with av.open(path) as file:
        file.streams.video[0].thread_type = "AUTO"
        origin_s = (file.start_time or 0) / av.time_base
        file.seek(max(0, int((span.start_s - 1) * av.time_base)))
        for frame in file.decode(video=0):
            if frame.time - origin_s >= span.end_s - 0.0005:
                return
            if frame.time - origin_s >= span.start_s - 0.0005:
                yield frame


def _luma(frame: av.VideoFrame) -> NDArray[np.float32]:
    return frame.to_ndarray()[: frame.height].astype(np.float32)
