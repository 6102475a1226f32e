"""From video time back to recording time: when a part of the video was on the screen."""

import numpy as np

from mindframes_shared.domain.playback import Playback
from mindframes_shared.domain.timeline import Span


def when_shown(playback: Playback, video: Span) -> list[Span]:
    """Each stretch of recording time in which some of `video` played, in order. A pause splits one."""
    edges_s = (
        playback.starts_s
        + (np.array([[video.start_s], [video.end_s]]) - playback.video_starts_s) / playback.speeds
    )
    starts_s, ends_s = np.clip(edges_s, playback.starts_s, playback.ends_s)
    shown = ends_s > starts_s
    return list(map(Span, starts_s[shown].tolist(), ends_s[shown].tolist()))


def first_shown_s(playback: Playback, video_s: float) -> float | None:
    """The recording time at which the video first played through `video_s`, if it ever did."""
    times_s = playback.starts_s + (video_s - playback.video_starts_s) / playback.speeds
    inside = times_s[(playback.starts_s <= times_s) & (times_s < playback.ends_s)]
    return float(inside[0]) if len(inside) else None
