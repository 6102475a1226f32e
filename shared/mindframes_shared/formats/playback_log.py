"""Reading a playback log from a table, as a player or a person writes one."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.playback import check_event, check_length
from mindframes_shared.domain.timeline import PlaybackEvent
from mindframes_shared.formats.tables import Row, table_rows

BIDS_PREFIX = "playback/"  # of the player's rows among the other events of an export
_KINDS: dict[str, Literal["play", "pause", "seek", "speed", "mark"]] = {
    "play": "play",
    "playing": "play",
    "start": "play",
    "resume": "play",
    "pause": "pause",
    "paused": "pause",
    "waiting": "pause",
    "stop": "pause",
    "end": "pause",
    "ended": "pause",
    "seek": "seek",
    "seeked": "seek",
    "speed": "speed",
    "rate": "speed",
    "ratechange": "speed",
    "mark": "mark",
}
_ALIASES = {
    "time_s": (
        "recording_s",
        "recording_time_s",
        "recording_time",
        "eeg_s",
        "time",
        "timestamp",
        "t",
        "onset",
    ),
    "kind": ("event", "action", "type", "trial_type"),
    "video_s": (
        "video_time_s",
        "video_time",
        "position_s",
        "position",
        "current_time",
        "currenttime",
        "video",
    ),
    "speed": ("rate", "playback_rate", "playbackrate"),
}


def read_playback_log(path: Path, name: str | None = None) -> tuple[PlaybackEvent, ...]:
    """Read a table of `time_s`, `kind`, `video_s` and, optionally, `speed`. Messages call it `name`."""
    rows: list[Row] = []
    exported: list[Row] = []
    for row in table_rows(path, ("time_s", "kind", "video_s"), name, _ALIASES):
        (exported if row.text("kind").startswith(BIDS_PREFIX) else rows).append(row)
        # Only an export, whose times are called `onset`, has rows that are not the player's.
        check_length(len(exported if "onset" in row.cells else exported or rows))
    check_length(len(exported or rows))
    events = tuple(map(_read_event, exported or rows))
    if not any(event.kind == "play" for event in events):
        raise InputError(f"{name or path.name} has no play event; add one for when the video began.")
    return events


def _read_event(row: Row) -> PlaybackEvent:
    kind = _KINDS.get(row.text("kind").lower().removeprefix(BIDS_PREFIX))
    if kind is None:
        raise row.error(f"{row.text('kind')!r} is not an event; write play, pause, seek, speed or mark")
    speed = None
    if kind == "speed" or (kind != "mark" and row.text("speed") not in ("", "n/a")):
        speed = replace(row, cells={"speed": row.text("speed").rstrip("xX")}).number("speed")
    if kind == "pause" and speed == 0:  # as some players report a pause
        speed = None
    event = PlaybackEvent(row.time_s("time_s"), kind, row.time_s("video_s"), speed)
    try:
        check_event(event)
    except InputError as error:
        raise row.error(str(error).rstrip(".")) from None
    return event
