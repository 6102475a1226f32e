"""The data folder, which is the truth. Every process reaches it through this module.

    videos/ID/   the source, and its cached pieces
    jobs/ID/     one job's input and output; the job is done exactly when `result` exists
    incoming/    uploads under way, and folders being removed

Only the API makes and removes the folders of videos and jobs. So a worker's write for something
that was erased fails, and cannot bring it back.
"""

import fcntl
import os
import re
import secrets
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeVar

from mindframes_shared.contracts import codec
from mindframes_shared.domain.errors import InputError
from mindframes_shared.storage.files import PARTIAL_PREFIX, atomic_path, sync

T = TypeVar("T")

_OURS = re.compile(r"videos|jobs|incoming|redis|token|address|catalog\..*|.*\.lock|lost\+found|\.partial-.*")


@dataclass(frozen=True)
class Storage:
    root: Path

    def prepare(self) -> None:
        """Make the folder, readable by its owner only, as is all that this process goes on to write."""
        if self.root == Path(tempfile.gettempdir()):
            raise InputError(f"{self.root} is everyone's folder; give one inside it as the --data-dir.")
        os.umask(0o077)
        for name in ("videos", "jobs", "incoming"):
            (self.root / name).mkdir(parents=True, exist_ok=True)
        # A folder with other things in it, such as a home, keeps its mode: ours are each private anyway.
        if all(_OURS.fullmatch(path.name) for path in self.root.iterdir()):
            self.root.chmod(0o700)

    @property
    def incoming(self) -> Path:
        return self.root / "incoming"

    def scratch(self) -> Path:
        """A new name, for something that may be removed at the API's next start."""
        return self.incoming / f"{PARTIAL_PREFIX}{secrets.token_hex(12)}"

    def video(self, video_id: str) -> Path:
        return self.root / "videos" / video_id

    def source(self, video_id: str) -> Path:
        return self.video(video_id) / "source"

    def job(self, job_id: str) -> Path:
        return self.root / "jobs" / job_id

    def make_folder(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        sync(folder.parent)

    def adopt(self, upload: Path, path: Path) -> None:
        """Move a file that is already on the disk from `incoming` to its place."""
        self.make_folder(path.parent)
        upload.replace(path)
        sync(path.parent)

    def write(self, job_id: str, name: str, value: object) -> None:
        with atomic_path(self.job(job_id) / name, durable=True) as partial:
            partial.write_bytes(codec.encode(value))

    def read(self, job_id: str, name: str, kind: type[T]) -> T:
        return codec.decode((self.job(job_id) / name).read_bytes(), kind)

    def finish(self, job_id: str, result: object) -> None:
        self.write(job_id, "result", result)

    def is_done(self, job_id: str) -> bool:
        return (self.job(job_id) / "result").exists()

    def result(self, job_id: str, kind: type[T]) -> T:
        return self.read(job_id, "result", kind)

    def write_part(self, job_id: str, index: int, value: object) -> None:
        self.write(job_id, f"part-{index}", value)

    @contextmanager
    def all_parts(self, job_id: str, total: int, kind: type[T]) -> Iterator[list[T] | None]:
        """Yield a job's parts to the one worker that should join them, and None to any other.

        Finished is counted: every part is there, and the job is not done yet.
        """
        # From the end, where the missing ones are.
        paths = (self.job(job_id) / f"part-{index}" for index in reversed(range(total)))
        if not all(path.exists() for path in paths):
            yield None
            return
        with (self.job(job_id) / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if self.is_done(job_id):
                yield None
                return
            yield [self.read(job_id, f"part-{index}", kind) for index in range(total)]
            for path in self.job(job_id).glob("part-*"):
                path.unlink(missing_ok=True)

    def is_served(self) -> bool:
        """Whether a server holds this folder right now."""
        for path in self.root.glob("*.lock"):
            with path.open() as lock:
                if not _try_lock(lock, fcntl.LOCK_SH):
                    return True
        return False

    @contextmanager
    def exclusive(self, role: str) -> Iterator[None]:
        """Be the only process in `role` for this folder. The lock goes with the process, however it ends."""
        with (self.root / f"{role}.lock").open("w") as lock:
            if not _try_lock(lock, fcntl.LOCK_EX):
                time.sleep(0.2)  # `is_served` holds it for an instant
                if not _try_lock(lock, fcntl.LOCK_EX):
                    raise InputError(
                        f"MindFrames is already serving {self.root}; stop it, or choose another --data-dir."
                    )
            yield


def _try_lock(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
