"""Opening local media, and what is in it.

Video time counts from the file's start, whatever timestamp that start carries.
"""

import errno
import struct
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import islice, pairwise
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from mindframes_shared.domain.errors import InputError, LimitError
from mindframes_shared.domain.limits import MAX_VIDEO_BYTES, MAX_VIDEO_S
from mindframes_shared.domain.timeline import Cue
from mindframes_shared.domain.times import Timecode
from mindframes_shared.media import joined
from mindframes_shared.media.packets import frame_at, packets_from

if TYPE_CHECKING:
    from PIL.Image import Image


# Only formats that hold their own data. A playlist or concat script could name any file or address.
LOCAL_ONLY = {
    "protocol_whitelist": "file",
    "format_whitelist": "mov,matroska,mpegts,mpeg,avi,flv,asf,ogg,mxf,dv,ivf,rm,nut,"
    "mp3,aac,wav,w64,aiff,flac,caf,ac3,eac3,amr,wv",
}
_LENGTH_TOLERANCE_S = 2.0
_BLANK_BYTES = 64 << 20
# PyAV 18 raises on a tag that is not UTF-8 unless told otherwise. 19 does this always, and has no option.
_LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "surrogateescape"} if av.__version__.startswith("18.") else {}
)


@dataclass(frozen=True)
class Media:
    """A file's main picture and sound. Cover art is not a picture."""

    duration_s: float
    origin_s: float  # the file's own timestamp at video time 0
    container: str  # "webm", or FFmpeg's name, such as "mov" (MP4 too) or "matroska"
    states_length: bool = True  # a browser's recording does not, and players cannot seek in it
    video_codec: str | None = None
    audio_codec: str | None = None
    fps: tuple[int, int] | None = None  # numerator and denominator; nominal where the rate varies
    width: int = 0  # as stored, before rotation
    height: int = 0
    pixel_format: str | None = None
    title: str = ""
    chapters: tuple[Cue, ...] = ()  # in order and apart; the text is the title, and may be empty
    channels: int = 0  # of the sound, also where each has a track of its own
    timecode: Timecode | None = None  # of the first frame, where the file states one
    first_frame_s: float = 0.0  # the sound may start before the picture

    @property
    def has_video(self) -> bool:
        return self.video_codec is not None

    @property
    def has_audio(self) -> bool:
        return self.audio_codec is not None


def file_url(path: Path) -> str:
    """A name that FFmpeg reads as a file, even if it starts with `-` or holds `:`."""
    return f"file:{path.absolute()}"


def ffmpeg_input(path: Path, **options: object) -> Any:
    """`ffmpeg.input` for local media only."""
    import ffmpeg

    if script := _joined_script(path, path.name):
        return ffmpeg.input(script, format="concat", **joined.SCRIPT_OPTIONS, **options)
    return ffmpeg.input(file_url(path), **LOCAL_ONLY, **options)


@contextmanager
def open_media(path: Path, name: str | None = None) -> Iterator[InputContainer]:
    """Open a local media file. `name` is what to call it in messages."""
    name = name or path.name
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{name} {problem}; give the path of a video or sound file.")
    size = path.stat().st_size
    if size == 0:
        raise InputError(f"{name} is empty; copy or download it again.")
    if size > MAX_VIDEO_BYTES:
        raise LimitError(f"{name} is larger than {MAX_VIDEO_BYTES // 10**9} GB; split it first.")
    try:
        if _ends_in_blank(path, size):
            raise InputError(f"{name} ends in empty space, as an unfinished download does; get it again.")
        script = _joined_script(path, name)
        container = (
            _open(script, joined.SCRIPT_OPTIONS, "concat") if script else _open(file_url(path), LOCAL_ONLY)
        )
    except PermissionError:
        raise InputError(f"{name} may not be read; change its permissions.") from None
    except av.FFmpegError:
        raise InputError(
            f"{name} is not a video or sound file, or is cut short; "
            "give the whole media file itself, not a playlist or a link."
        ) from None
    with _reading(container, name):
        yield container


@contextmanager
def open_stream(file: IO[bytes], name: str) -> Iterator[InputContainer]:
    """Open media that `open_media` has accepted before, from anything that can be read and sought."""
    try:
        container = _open(file, LOCAL_ONLY)
    except av.FFmpegError as error:
        raise _damaged(name) from error
    with _reading(container, name):
        yield container


@contextmanager
def _reading(container: InputContainer, name: str) -> Iterator[None]:
    with container:
        try:
            yield
        except av.FFmpegError as error:
            # FFmpeg has many codes for data that makes no sense, among them a bare -1, which reads as EPERM.
            if isinstance(error, OSError) and error.errno != errno.EPERM:
                raise
            raise _damaged(name) from error


def _damaged(name: str) -> InputError:
    return InputError(f"{name} is damaged; copy or download it again.")


def _open(url: str | IO[bytes], options: dict[str, str], format: str | None = None) -> InputContainer:
    opened: InputContainer = av.open(url, "r", format=format, container_options=options, **_LENIENT_TAGS)
    return opened


def _joined_script(path: Path, name: str) -> str | None:
    """What plays the parts of a joined MPEG stream in a row. None for any other file."""
    with path.open("rb") as file:
        if not (format := joined.joinable_format(file.read(joined.OPENING_BYTES))):
            return None
    stat = path.stat()
    parts = _parts(file_url(path), format, stat.st_size, stat.st_mtime_ns)
    if not parts:
        return None
    # Tracks are matched by their places, and each keeps its decoder. A part may lack the last of them.
    codecs = [part.codecs for part in parts]
    is_alike = all(own == first for some in codecs for own, first in zip(some, codecs[0], strict=False))
    if not is_alike:
        raise InputError(f"{name} joins recordings with different codecs; use each of them by itself.")
    if len(codecs[0]) == 1 < max(map(len, codecs)):
        raise InputError(
            f"{name} joins recordings of which the first lacks sound or picture; use each by itself."
        )
    return joined.script_url(parts, name)


@lru_cache(maxsize=16)
def _parts(url: str, format: str, size: int, _version: int) -> tuple[joined.Part, ...]:
    """Empty where the clock never jumps. Telling takes a reading of the whole file."""
    with _open(url, LOCAL_ONLY | joined.SCAN_OPTIONS) as container:
        found = joined.find_parts(joined.read_stamps(container), size, has_tables=format == "mpegts")
    parts = []
    for extent, stamped_s in islice(found.items(), joined.MAX_PARTS + 1) if len(found) > 1 else ():
        with _open(part_url := joined.part_url(url, extent), joined.PART_OPTIONS, format) as container:
            # The tables of the part before may name a track of which this one holds nothing.
            silent = [
                t for t in container.streams.audio if t.codec_context and not t.codec_context.sample_rate
            ]
            tracks = (t for t in container.streams if t.type in ("video", "audio") and t not in silent)
            codecs = tuple(track.codec_context.name if track.codec_context else "" for track in tracks)
            duration_s = _last_end_s(container) - origin_s(container)
        is_damaged = abs(duration_s - stamped_s) > joined.OVERHANG_S
        parts.append(joined.Part(part_url, stamped_s if is_damaged else duration_s, codecs))
    return tuple(parts)


def _ends_in_blank(path: Path, size: int) -> bool:
    """FFmpeg would search all of it for a packet. Only uncompressed sound has so many zeros in a row."""
    with path.open("rb") as file:
        if size < _BLANK_BYTES or file.read(4) in (b"RIFF", b"RF64", b"riff", b"FORM", b"caff"):
            return False
        file.seek(size - _BLANK_BYTES)
        return not any(block.strip(b"\0") for block in iter(lambda: file.read(1 << 16), b""))


def main_video(container: InputContainer) -> av.VideoStream | None:
    """The first track of moving pictures."""
    stills = Disposition.attached_pic | Disposition.timed_thumbnails
    tracks = (track for track in container.streams.video if not track.disposition & stills)
    return next((track for track in tracks if track.codec_context and track.codec_context.width), None)


def main_audio(container: InputContainer) -> av.AudioStream | None:
    """The sound track that a player picks: the first marked as default, else the first."""
    tracks = [
        track for track in container.streams.audio if track.codec_context and track.codec_context.sample_rate
    ]
    return min(tracks, key=lambda track: not track.disposition & Disposition.default, default=None)


def origin_s(container: InputContainer) -> float:
    """The file's own timestamp at video time 0."""
    return (container.start_time or 0) / av.time_base


def format_name(container: InputContainer) -> str:
    name = container.format.name.partition(",")[0]
    return "mpegts" if name == "concat" else name  # joined program streams count as that too


def fraction(rational: Fraction | None) -> Fraction:
    """One of PyAV's ratios, whose type differs by version. An unknown one is 1."""
    return Fraction(rational.numerator, rational.denominator) if rational else Fraction(1)


def frame_rate(video: av.VideoStream) -> Fraction:
    """Nominal where the rate varies; FFmpeg's guess is then often the tick of the clock."""
    rates = (fraction(rate) for rate in (video.guessed_rate, video.average_rate) if rate)
    return next((rate for rate in rates if rate <= 240), Fraction(30)).limit_denominator(1001)


def probe(path: Path, name: str | None = None) -> Media:
    """Describe a media file, or refuse it. `name` is what to call it in messages."""
    with open_media(path, name) as container:
        return describe(container, path, name)


def describe(container: InputContainer, path: Path, name: str | None = None) -> Media:
    """`probe` for a file that is open already."""
    name = name or path.name
    video, audio = main_video(container), main_audio(container)
    end_s = _last_end_s(container)
    if _is_cut_short(container, end_s):
        raise InputError(f"{name} is cut short; copy or download it again.")
    duration_s = round(end_s - origin_s(container), 6)
    if duration_s <= 0:
        raise InputError(f"{name} holds no picture or sound that can be read; give a video or sound file.")
    if duration_s > MAX_VIDEO_S:
        raise LimitError(f"{name} is longer than {MAX_VIDEO_S // 3600} hours; split it first.")
    with path.open("rb") as file:
        is_webm = format_name(container) == "matroska" and b"webm" in file.read(64)  # its DocType
    return Media(
        duration_s,
        origin_s(container),
        container="webm" if is_webm else format_name(container),
        states_length=bool(container.duration),
        video_codec=video.codec_context.codec.canonical_name if video else None,
        audio_codec=audio.codec_context.codec.canonical_name if audio else None,
        fps=frame_rate(video).as_integer_ratio() if video else None,
        width=video.codec_context.width if video else 0,
        height=video.codec_context.height if video else 0,
        pixel_format=video.codec_context.pix_fmt if video else None,
        # Ogg has tags only on its tracks. Elsewhere a track's title is such as "Stereo".
        title=tag(
            "title", audio.metadata if audio and format_name(container) == "ogg" else container.metadata
        ),
        chapters=_chapters(container, duration_s),
        channels=_channels(container, audio) if audio else 0,
        timecode=_timecode(container, video, audio),
        first_frame_s=_start_s(container, video) if video else 0.0,
    )


def _channels(container: InputContainer, audio: av.AudioStream) -> int:
    """Professional cameras record each channel as an uncompressed track."""
    own: int = audio.codec_context.layout.nb_channels
    is_split = own == 1 and audio.codec_context.name.startswith("pcm_")
    return len(container.streams.audio) if is_split else own


def _start_s(container: InputContainer, track: Stream) -> float:
    return max(float((track.start_time or 0) * fraction(track.time_base)) - origin_s(container), 0.0)


def tag(name: str, tags: Mapping[str, str]) -> str:
    """Its text, or nothing. Matroska and Ogg write names in capitals."""
    found = (text for key, text in tags.items() if key.lower() == name)
    return next(found, "").encode(errors="replace").decode().strip()


def _timecode(
    container: InputContainer, video: av.VideoStream | None, audio: av.AudioStream | None
) -> Timecode | None:
    if video is None:
        samples = tag("time_reference", container.metadata)  # since midnight, in a Broadcast WAV
        return Timecode(int(samples) / audio.sample_rate) if audio and samples.isdecimal() else None
    owners: list[Stream | InputContainer] = [video, *container.streams.data, container]
    stated = (Timecode.parse(tag("timecode", owner.metadata), float(frame_rate(video))) for owner in owners)
    return next(filter(None, stated), None)


def _chapters(container: InputContainer, duration_s: float) -> tuple[Cue, ...]:
    """Each lasts until the next, as players have it; the ends that files state are often missing."""
    titles = {}
    for chapter in container.chapters():
        start_s = float(chapter["start"] * fraction(chapter["time_base"])) - origin_s(container)
        if start_s < duration_s:
            titles[round(max(start_s, 0.0), 3)] = tag("title", chapter["metadata"])
    edges_s = pairwise([*sorted(titles), duration_s])
    return tuple(Cue(start_s, end_s, titles[start_s]) for start_s, end_s in edges_s)


def _last_end_s(container: InputContainer) -> float:
    tracks = filter(None, (main_video(container), main_audio(container)))
    return max((_end_s(container, track) for track in tracks), default=0)


def _end_s(container: InputContainer, track: Stream) -> float:
    """Where the last packet ends: a header may lack the length, guess it, or outlive its data."""
    tick_s = float(track.time_base or 1)
    if track.duration:
        stated = (track.start_time or 0) + track.duration
    else:
        stated = int(((container.duration or 0) / av.time_base or MAX_VIDEO_S) / tick_s)
    packets = packets_from(container, track, stated)
    found = max(
        (p.pts + (p.duration or 0) for p in packets if p.pts is not None and not p.is_discard), default=0
    )
    # An MP4's edit list may end inside the last packet.
    return (min(found, stated) if format_name(container) == "mov" else found) * tick_s


def _is_cut_short(container: InputContainer, end_s: float) -> bool:
    """Whether the header promises more than the file holds. Other formats promise nothing."""
    if format_name(container) == "mov":
        last = [track.index_entries[-1] for track in container.streams if len(track.index_entries)]
        return any(entry.pos + entry.size > (container.size or 0) for entry in last)
    if format_name(container) not in ("matroska", "flac"):
        return False
    due_s = (container.duration or 0) / av.time_base - _LENGTH_TOLERANCE_S
    tracks = [*container.streams.subtitles, *container.streams.audio, *container.streams.video]
    return end_s < due_s and all(_end_s(container, track) < due_s for track in tracks)


def thumbnails(path: Path, times_s: Iterable[float], width: int = 480) -> Iterator["Image"]:
    """The picture shown at each time, upright, in square pixels and at most `width` wide."""
    with open_media(path) as container:
        yield from pictures_at(container, path.name, times_s, width)


def pictures_at(
    container: InputContainer, name: str, times_s: Iterable[float], width: int
) -> Iterator["Image"]:
    """`thumbnails` for a file that is open already."""
    from PIL import ImageOps

    video = main_video(container)
    if video is None:
        raise InputError(f"{name} has sound only, so there is no picture to show.")
    video.codec_context.thread_type = "AUTO"
    for time_s in times_s:
        tick = int((origin_s(container) + time_s + 1e-6) / float(video.time_base or 1))
        frame = frame_at(container, video, tick)
        if frame is None:
            raise InputError(f"{name} has no picture that can be read; copy or download it again.")
        shown_width = frame.width * float(video.sample_aspect_ratio or 1)
        scale = min(1.0, width / (frame.height if frame.rotation % 180 else shown_width))
        size = {
            "width": max(1, round(shown_width * scale)),
            "height": max(1, round(frame.height * scale)),
        }
        image = frame.to_image(**size, interpolation="AREA")  # type: ignore[no-untyped-call]
        matrix = frame.side_data.get("DISPLAYMATRIX")
        x_to_x, x_to_y, _, y_to_x, y_to_y = struct.unpack_from("5i", matrix) if matrix else (1, 0, 0, 0, 1)
        if x_to_x * y_to_y < x_to_y * y_to_x:  # mirrored, which FFmpeg's angle counts as a turn
            image = ImageOps.flip(image)
        yield image.rotate(frame.rotation, expand=True)


def thumbnail(path: Path, time_s: float, width: int = 480) -> "Image":
    (image,) = thumbnails(path, [time_s], width)
    return image
