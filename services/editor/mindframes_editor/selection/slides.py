"""When the slide changes, told from the sizes of the video's packets, so that nothing is decoded."""

from bisect import bisect_left
from itertools import islice, pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from mindframes_shared.media.packets import demux
from mindframes_shared.media.probe import format_name, main_video, open_media, origin_s

MAX_STILL_SHARE = 0.03  # of a keyframe's size: what the usual frame takes where nothing moves
MIN_CHANGE_SHARE = 0.3  # and what one takes that redraws the picture
MIN_KEYFRAME_CHANGE = 0.1  # between two keyframes of different slides
MIN_SLIDE_S = 5.0  # changes closer than this are one, or an animation
SAMPLE_FRAMES = 2000


class Frame(NamedTuple):
    time_s: float
    size_bytes: int
    is_keyframe: bool


def slide_changes_s(source: Path) -> list[float]:
    """Empty for a picture that moves all the time, as a camera's does."""
    with open_media(source) as file:
        video = main_video(file)
        if video is None:
            return []
        tick_s, zero_s = float(video.time_base or 1), origin_s(file)
        if format_name(file) == "mov":  # its index lists every packet
            sizes = ((one.timestamp, one.size, one.is_keyframe) for one in video.index_entries)
        else:
            sizes = ((one.pts or 0, one.size, one.is_keyframe) for one in demux(file, video) if one.size)
        frames = (Frame(tick * tick_s - zero_s, size, is_key) for tick, size, is_key in sizes)
        sample = list(islice(frames, SAMPLE_FRAMES))
        return changes_in([*sample, *frames]) if _is_still(sample) else []


def changes_in(frames: list[Frame]) -> list[float]:
    """An encoder draws a new slide in one large frame, or in a keyframe that is early or of another size."""
    keyframes = [frame for frame in frames if frame.is_keyframe]
    usual_bytes = median(frame.size_bytes for frame in keyframes)
    longest_s = max((b.time_s - a.time_s for a, b in pairwise(keyframes)), default=0)
    redrawn_s = [
        f.time_s for f in frames if not f.is_keyframe and f.size_bytes > MIN_CHANGE_SHARE * usual_bytes
    ]
    times_s = list(redrawn_s)
    for earlier, later in pairwise(keyframes):
        is_early = later.time_s - earlier.time_s < 0.9 * longest_s
        differs = abs(later.size_bytes - earlier.size_bytes) > MIN_KEYFRAME_CHANGE * usual_bytes
        is_explained = bisect_left(redrawn_s, earlier.time_s) < bisect_left(redrawn_s, later.time_s)
        if is_early or (differs and not is_explained):
            times_s.append(later.time_s)
    return [later for earlier, later in pairwise([0.0, *sorted(times_s)]) if later - earlier >= MIN_SLIDE_S]


def _is_still(frames: list[Frame]) -> bool:
    key, other = ([f.size_bytes for f in frames if f.is_keyframe == wanted] for wanted in (True, False))
    return bool(key and other) and median(other) <= MAX_STILL_SHARE * median(key)
