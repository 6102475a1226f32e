"""One process's local copies of objects, for programs that need a file. The least recently used go first."""

import os
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from mindframes_shared.storage.files import remove_leftovers

IDLE_S = 1800  # a copy that nobody has used for this long goes, even with room to spare
TEND_S = 5  # also how soon a copy of something erased goes
ORPHANED_S = 60  # a copy that has not been tended for this long was a dead process's
_PREFIX = "copy-"


@dataclass
class _Copy:
    path: Path
    size: int
    n_users: int = 0
    used_s: float = 0.0
    fetching: threading.Lock = field(default_factory=threading.Lock)


class Copies:
    """Only copies that are in use can take the total past the limit."""

    def __init__(self, folder: Path, limit_bytes: int, is_gone: Callable[[str], bool]) -> None:
        self._folder, self._limit_bytes = folder, limit_bytes
        self._is_gone = is_gone
        self._copies: dict[str, _Copy] = {}
        self._lock = threading.Lock()
        self._is_tended = False

    @contextmanager
    def use(self, key: str, size: int, fetch: Callable[[Path], None]) -> Iterator[Path]:
        # In a folder of its own, which is what gets touched: readers take a new time for a new file.
        path = self._folder / f"{_PREFIX}{secrets.token_hex(12)}" / Path(key).name
        with self._lock:
            copy = self._copies.setdefault(key, _Copy(path, size))
            copy.n_users += 1
            self._make_room()
            if not self._is_tended:
                self._is_tended = True
                threading.Thread(target=self._tend, daemon=True).start()
        try:
            with copy.fetching:
                if not copy.path.exists():
                    copy.path.parent.mkdir(parents=True, exist_ok=True)
                    fetch(copy.path)
            yield copy.path
        finally:
            with self._lock:
                copy.n_users, copy.used_s = copy.n_users - 1, time.monotonic()
                self._make_room()

    def drop(self, prefix: str) -> None:
        """Those that are not in use."""
        with self._lock:
            for key, copy in list(self._copies.items()):
                if key.startswith(prefix) and not copy.n_users:
                    self._discard(key)

    def remove_orphans(self) -> None:
        """Those of killed processes. Other live ones may share the folder."""
        found = set(self._folder.glob(f"{_PREFIX}*"))
        with self._lock:
            found -= {copy.path.parent for copy in self._copies.values()}
        remove_leftovers(found, ORPHANED_S)

    def _discard(self, key: str) -> None:
        shutil.rmtree(self._copies.pop(key).path.parent, ignore_errors=True)

    def _make_room(self) -> None:
        excess_bytes = sum(copy.size for copy in self._copies.values()) - self._limit_bytes
        for key, copy in sorted(self._copies.items(), key=lambda item: item[1].used_s):
            if not copy.n_users and (excess_bytes > 0 or copy.used_s < time.monotonic() - IDLE_S):
                self._discard(key)
                excess_bytes -= copy.size

    def _tend(self) -> None:
        while True:
            with self._lock:
                self._make_room()
                if not (copies := dict(self._copies)):
                    self._is_tended = False
                    return
            for copy in copies.values():
                with suppress(FileNotFoundError):
                    os.utime(copy.path.parent)
            with suppress(OSError):
                for key in filter(self._is_gone, copies):
                    self.drop(key)
            time.sleep(TEND_S)
