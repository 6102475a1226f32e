"""One picture a second from a video, decoding as few frames as its codec allows."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from PIL import Image, ImageOps

from mindframes_content.tracks.heads import Floats
from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.timeline import Span
from mindframes_shared.media.packets import Packet, packets_from
from mindframes_shared.media.probe import main_video, open_media, origin_s, thumbnail

SIDE = 224  # of the encoders' square input
KEPT_SIDE = 512  # the captioner's, and enough for the encoders once black bars are cut off
BLACK = 12  # of 255; compression leaves black bars a little above 0


def seconds_in(span: Span) -> range:
    """The whole seconds that a span touches. The sliver that audio padding adds to a file is not one."""
    first = math.floor(span.start_s)
    return range(first, max(first + 1, math.ceil(span.end_s - 0.1)))


def pictures_each_second(video: Path, seconds: range) -> Iterator[Image.Image]:
    """A picture for each second: upright, without black bars, and squeezed to fit KEPT_SIDE."""
    with open_media(video) as container:
        track = main_video(container)
        if track is None:
            raise InputError(f"{video.name} has sound only, so it has no pictures to analyse; give a video.")
        track.codec_context.thread_type = "AUTO"
        tick_s = float(track.time_base or 1)
        zero_s = origin_s(container)
        edges = [round((zero_s + second) / tick_s) for second in range(seconds.start, seconds.stop + 1)]
        index = _index(container, track, edges[0], edges[-1])
        wanted = choose_frames(index, edges)
        frames = _decode(container, track, edges[0], needed_packets(index, set(wanted)), set(wanted))
        reformatter = VideoReformatter()
        ahead, picture = next(frames, None), None
        for tick in wanted:
            # A frame that will not decode is stood in for by its neighbour.
            while ahead is not None and (picture is None or (ahead.pts or 0) <= tick):
                picture, ahead = _to_picture(ahead, reformatter), next(frames, None)
            if picture is None:
                break
            yield picture
        if picture is None:
            raise InputError(f"{video.name} has no picture that can be read; copy or download it again.")


def _index(
    container: InputContainer, track: av.VideoStream, start: int, end: int
) -> list[tuple[int | None, bool]]:
    """Each packet's time, if it is shown, and whether it is a keyframe, in decoding order."""
    index: list[tuple[int | None, bool]] = []
    for packet in packets_from(container, track, start):
        if index and (packet.dts or 0) > end:
            break
        index.append((None if packet.is_discard else packet.pts, packet.is_keyframe))
    return index


def choose_frames(index: Sequence[tuple[int | None, bool]], edges: Sequence[int]) -> list[int]:
    """For each second, a keyframe within it, which costs nothing else; failing that, the middle frame."""
    shown = sorted(tick for tick, _ in index if tick is not None)
    keys = sorted(tick for tick, is_key in index if is_key and tick is not None)
    chosen = []
    for start, end in pairwise(edges) if shown else ():
        middle = (start + end) // 2
        # A keyframe late in the second may open a new shot, which belongs to the next one.
        early_keys = keys[bisect_left(keys, start) : bisect_right(keys, middle)]
        chosen.append(early_keys[-1] if early_keys else shown[max(0, bisect_right(shown, middle) - 1)])
    return chosen


def needed_packets(index: Sequence[tuple[int | None, bool]], wanted: set[int]) -> list[bool]:
    """A wanted frame needs the packets back to the last keyframe that is shown no later than it."""
    needed = []
    earliest = math.inf  # of the wanted frames that still lack a keyframe
    for tick, is_key in reversed(index):
        if tick in wanted:
            earliest = min(earliest, tick)
        needed.append(earliest < math.inf)
        if is_key and tick is not None and tick <= earliest:
            earliest = math.inf
    return needed[::-1]


def _decode(
    container: InputContainer, track: av.VideoStream, start: int, needed: Sequence[bool], wanted: set[int]
) -> Iterator[av.VideoFrame]:
    decoder = track.codec_context

    def wanted_frames(packet: "Packet | None") -> list[av.VideoFrame]:
        try:
            return [frame for frame in decoder.decode(packet) if frame.pts in wanted]
        except av.InvalidDataError:
            return []

    packets = packets_from(container, track, start)
    for is_needed, next_is_needed, packet in zip(needed, [*needed[1:], False], packets, strict=False):
        if is_needed:
            decoder.skip_frame = "DEFAULT" if packet.pts in wanted else "NONREF"
            yield from wanted_frames(packet)
            if not next_is_needed:
                yield from wanted_frames(None)
                decoder.flush_buffers()


def _to_picture(frame: av.VideoFrame, reformatter: VideoReformatter) -> Image.Image:
    size = min(frame.width, KEPT_SIDE), min(frame.height, KEPT_SIDE)
    small = reformatter.reformat(frame, *size, format="rgb24", interpolation="AREA", threads=1)
    return without_bars(Image.fromarray(small.to_ndarray()).rotate(frame.rotation, expand=True))


def picture_at(video: Path, time_s: float) -> Image.Image:
    """The frame shown at one time, in its true shape."""
    return without_bars(thumbnail(video, time_s, 2 * KEPT_SIDE))


def read_picture(path: Path) -> Image.Image:
    try:
        with Image.open(path) as file:
            picture = ImageOps.exif_transpose(file).convert("RGB")
    except (OSError, Image.DecompressionBombError):
        raise InputError(f"{path.name} is not a picture that can be read; save it as JPEG or PNG.") from None
    picture.thumbnail((2 * KEPT_SIDE, 2 * KEPT_SIDE))
    return without_bars(picture)


def without_bars(picture: Image.Image) -> Image.Image:
    """Cut off letterbox and pillarbox bars. They come in pairs, which tells them from a night sky."""
    lit = picture.convert("L").point(lambda value: 255 * (value > BLACK)).getbbox()
    if lit is None:
        return picture
    width, height = picture.size
    side = min(lit[0], width - lit[2], 3 * width // 8)
    top = min(lit[1], height - lit[3], 3 * height // 8)
    return picture.crop((side, top, width - side, height - top)) if side or top else picture


def sketch(picture: Image.Image) -> Floats:
    """Small enough to compare quickly, and blind to noise."""
    return np.asarray(picture.resize((32, 32), Image.Resampling.BOX), np.float32)
