"""A recording's own markers, such as the buttons of a phone app, as the viewer's marks."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from mindframes_shared.domain.eeg.recording import Marker
from mindframes_shared.domain.errors import InputError, LimitError
from mindframes_shared.domain.limits import MAX_PLAYBACK_EVENTS, MAX_VIDEO_S
from mindframes_shared.domain.playback import Playback
from mindframes_shared.domain.timeline import PlaybackEvent

_HEADBANDS_OWN = "/muse/"  # blinks, clenched jaws and connections, which nobody meant as a mark
_N_LABELS_SHOWN = 8


def with_marks(
    events: Sequence[PlaybackEvent],
    markers: Sequence[Marker],
    labels: str = "",
    duration_s: float | None = None,
) -> tuple[PlaybackEvent, ...]:
    """The log, and a mark for each marker. `labels`, separated by commas, keeps only the markers so named.

    One made during a pause marks where the video stood. One from before or after the viewing marks nothing.
    """
    times_s = np.array([marker.time_s for marker in _chosen(markers, labels)])
    playback = Playback.of(events)
    stretches = np.searchsorted(playback.starts_s, times_s, "right") - 1
    during = (stretches >= 0) & (times_s < playback.ends_s.max(initial=-math.inf))
    times_s, stretches = times_s[during], stretches[during]
    played_s = np.minimum(times_s, playback.ends_s[stretches]) - playback.starts_s[stretches]
    places_s = playback.video_starts_s[stretches] + played_s * playback.speeds[stretches]
    marks = [
        PlaybackEvent(time_s, "mark", video_s)
        for time_s, video_s in zip(times_s.tolist(), places_s.round(3).tolist(), strict=True)
        if video_s <= (MAX_VIDEO_S if duration_s is None else duration_s)
    ]
    if not marks:
        raise InputError(
            "None of the markers was made while the video played; check the offset or the playback log."
        )
    known_s = set(playback.marks_s)
    log = (*events, *(mark for mark in marks if mark.video_s not in known_s))
    if len(log) > MAX_PLAYBACK_EVENTS:
        raise LimitError(
            f"The marks are over the limit of {MAX_PLAYBACK_EVENTS:,} events; name the labels to keep."
        )
    return log


def _chosen(markers: Sequence[Marker], labels: str) -> list[Marker]:
    made = [marker for marker in markers if not marker.label.startswith(_HEADBANDS_OWN)]
    wanted = {name for label in labels.split(",") if (name := _plain(label))}
    chosen = [marker for marker in markers if _plain(marker.label) in wanted] if wanted else made
    if not chosen and not made:
        raise InputError("The recording has no markers to turn into marks; go without that option.")
    if missing := wanted - {_plain(marker.label) for marker in chosen}:
        counts = Counter(marker.label for marker in made or chosen).most_common(_N_LABELS_SHOWN)
        known = ", ".join(f"{label!r} ({count})" for label, count in counts)
        raise InputError(f"The recording has no marker labelled {min(missing)!r}; choose from {known}.")
    return chosen


def _plain(label: str) -> str:
    """Mind Monitor's first button is `/Marker/1` in its files, and `1` on its screen and over OSC."""
    return label.strip().casefold().removeprefix("/marker/")
