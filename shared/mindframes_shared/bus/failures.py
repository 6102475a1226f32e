"""Why a job failed, in words for its user. The server's paths and its libraries' messages are for the log."""

import re
from pathlib import Path

from mindframes_shared.domain.errors import InputError, is_disk_full, is_out_of_memory
from mindframes_shared.runtime.settings import Settings
from mindframes_shared.storage.store import ErasedError, StoreError


def in_words(error: BaseException, attempts: int, settings: Settings) -> str:
    if isinstance(error, InputError):
        return _without_folders(str(error), settings)
    if is_disk_full(error):
        return "The server's disk is full; free some space and ask again."
    if is_out_of_memory(error):
        return "A worker ran out of memory on this job; give it more, or use a shorter recording or video."
    if isinstance(error, StoreError | ErasedError):
        return str(error)
    if isinstance(error, FileNotFoundError):
        return "Something that this needs was deleted, or is not in this worker's store; ask again."
    return f"This failed {attempts} times, last with {type(error).__name__}; the worker's log says more."


def _without_folders(text: str, settings: Settings) -> str:
    """A refusal names a file by its whole path, as suits the command. Here its last name is enough."""
    named = (Path(value) for value in vars(settings).values() if isinstance(value, str | Path))
    for path in sorted(named, reverse=True):  # one that lies inside another comes before it
        if path.is_absolute() and path.name:
            text = re.sub(
                rf"(?<![\w./]){re.escape(str(path))}(/[\w.-]+)*", lambda found: Path(found[0]).name, text
            )
    return text
