"""The data folder itself: making it private, and the lock of the server that runs in it."""

import fcntl
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from mindframes_shared.domain.errors import InputError
from mindframes_shared.storage.keys import FOLDERS

_OURS = re.compile(r"incoming|marker|redis|token|address|catalog\..*|.*\.lock|lost\+found|\.partial-.*")


def prepare(data_dir: Path) -> None:
    """Make the folder, readable by its owner only, as is all that this process goes on to write."""
    if data_dir == Path(tempfile.gettempdir()):
        raise InputError(f"{data_dir} is everyone's folder; give one inside it as the --data-dir.")
    os.umask(0o077)
    (data_dir / "incoming").mkdir(parents=True, exist_ok=True)
    # A folder with other things in it, such as a home, keeps its mode: ours are each private anyway.
    # So does one that is lent to us, as a pod's volume is.
    is_all_ours = all(path.name in FOLDERS or _OURS.fullmatch(path.name) for path in data_dir.iterdir())
    if is_all_ours and data_dir.stat().st_uid == os.geteuid():
        data_dir.chmod(0o700)


def is_served(data_dir: Path) -> bool:
    """Whether a server holds this folder right now."""
    for path in data_dir.glob("*.lock"):
        with path.open() as lock:
            if not _try_lock(lock, fcntl.LOCK_SH):
                return True
    return False


@contextmanager
def exclusive(data_dir: Path, role: str) -> Iterator[None]:
    """Be the only process in `role` for this folder. The lock goes with the process, however it ends."""
    with (data_dir / f"{role}.lock").open("w") as lock:
        if not _try_lock(lock, fcntl.LOCK_EX):
            time.sleep(0.2)  # `is_served` holds it for an instant
            if not _try_lock(lock, fcntl.LOCK_EX):
                raise InputError(
                    f"MindFrames is already serving {data_dir}; stop it, or choose another --data-dir."
                )
        yield


def _try_lock(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
