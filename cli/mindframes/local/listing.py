"""Many recordings at once: named one by one, or listed in a table with their viewers and playback."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from mindframes.console import progress_bar
from mindframes_ingest.formats.channels import find_electrodes
from mindframes_shared.domain.errors import InputError, LimitError
from mindframes_shared.domain.playback import steady_playback
from mindframes_shared.domain.timeline import PlaybackEvent
from mindframes_shared.formats.playback_log import read_playback_log
from mindframes_shared.formats.recording_names import split_part
from mindframes_shared.formats.tables import Row, decode, find_layout, read_table
from mindframes_shared.runtime.cores import cores

Item = TypeVar("Item")
T = TypeVar("T")

MAX_RECORDINGS = 2000
ALIASES = {
    "recording": ("file", "filename", "path"),
    "viewer": ("subject", "person", "participant"),
    "offset_s": ("offset",),
}


@dataclass(frozen=True)
class Listed:
    path: Path
    viewer: str = ""
    session: str = ""
    playback: tuple[PlaybackEvent, ...] | None = None  # None leaves it to the command's options
    playback_file: Path | None = None
    events_file: Path | None = None

    @property
    def files(self) -> tuple[Path | None, ...]:
        return split_part(self.path)[0], self.playback_file, self.events_file


def list_recordings(paths: Sequence[Path]) -> list[Listed]:
    listed = [one for path in paths for one in (_read_list(path) if _is_list(path) else [Listed(path)])]
    if len(listed) > MAX_RECORDINGS:
        raise LimitError(f"There are more than the limit of {MAX_RECORDINGS} recordings; give fewer.")
    return listed


def read_each(listed: Sequence[Item], read: Callable[[Item], T]) -> list[T]:
    """Side by side, since parsing and filtering let go of the interpreter's lock."""
    results = []
    with progress_bar("Reading recordings") as show, ThreadPoolExecutor(min(cores(), 4)) as pool:
        for result in pool.map(read, listed):
            results.append(result)
            show(len(results) / len(listed))
    return results


def _is_list(path: Path) -> bool:
    if path.is_dir() or split_part(path)[1]:
        return False
    names = {"recording", *ALIASES["recording"]}
    with path.open("rb") as file:
        head = decode(file.read(2**13))
    # A recording may have a title such as "File,talk.mp4" above its header.
    is_recording = find_layout(head, lambda row: len(find_electrodes([c for c in row if "." not in c])) > 1)
    return not is_recording and bool(find_layout(head, lambda header: not names.isdisjoint(header)))


def _read_list(path: Path) -> list[Listed]:
    rows = read_table(path, ("recording",), aliases=ALIASES)
    if not rows:
        raise InputError(f"{path.name} lists no recordings; add a row for each.")
    return [_listed(row, path.parent) for row in rows]


def _listed(row: Row, folder: Path) -> Listed:
    log = row.file("playback", folder) if row.text("playback") else None
    playback = read_playback_log(log) if log else None
    if row.text("offset_s") or row.text("speed"):
        if log:
            raise row.error("the playback log already gives the offset and the speed; leave them empty")
        playback = steady_playback(
            row.time_s("offset_s") if row.text("offset_s") else 0.0,
            row.number("speed") if row.text("speed") else 1.0,
        )
    events_file = row.file("events", folder) if row.text("events") else None
    return Listed(
        row.file("recording", folder),
        row.text("viewer").casefold(),
        row.text("session"),
        playback,
        log,
        events_file,
    )
