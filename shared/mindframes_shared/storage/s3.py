"""The store in a bucket of S3, or of a server that speaks like it."""

import errno
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import IO, Any

from obstore.exceptions import BaseError
from obstore.store import S3Store

from mindframes_shared.domain.errors import InputError
from mindframes_shared.runtime.progress import Progress, ignore
from mindframes_shared.storage import keys
from mindframes_shared.storage.copies import Copies
from mindframes_shared.storage.files import PARTIAL_PREFIX, atomic_path, remove_leftovers
from mindframes_shared.storage.store import CHUNK_BYTES, Storage, StoreError

# obstore allows a request 30 s, body and all, so a large object travels in parts. S3 takes 10,000 of them.
PART_BYTES = 8 * 2**20
PARTS_AT_ONCE = 4
_FOR = "-for-"
# Enough for a dropped connection. A longer outage is the caller's to wait out, or to report.
_RETRIES: Any = {"max_retries": 3, "retry_timeout": timedelta(seconds=10)}


class S3Storage(Storage):
    def __init__(self, url: str, data_dir: Path, cache_bytes: int, **options: Any) -> None:
        super().__init__(data_dir)
        try:
            # Plain HTTP is used only for an endpoint that is written with it.
            self._bucket = S3Store.from_url(
                url, client_options={"allow_http": True}, retry_config=_RETRIES, **options
            )
        except BaseError as error:
            reason = str(error).partition("\n")[0].rstrip(".")
            raise InputError(f"S3 is not set up right ({reason}); check the AWS_* variables.") from None
        self._copies = Copies(self.incoming, cache_bytes, self._is_gone)

    def get(self, key: str) -> bytes:
        with _as_os_errors(key):
            return bytes(self._bucket.get(key).bytes())

    def get_range(self, key: str, start: int, stop: int) -> bytes:
        with _as_os_errors(key):
            return bytes(self._bucket.get_range(key, start=start, end=stop))

    def size(self, key: str) -> int | None:
        with suppress(FileNotFoundError), _as_os_errors(key):
            return self._bucket.head(key)["size"]
        return None

    def ids(self, folder: str) -> list[str]:
        with _as_os_errors():
            prefixes = self._bucket.list_with_delimiter(folder)["common_prefixes"]
        return sorted(prefix.rpartition("/")[2] for prefix in prefixes)

    def delete(self, *object_keys: str) -> None:
        if object_keys:
            with _as_os_errors():
                self._bucket.delete(object_keys)

    def remove(self, prefix: str) -> None:
        self.delete(*self.sizes(prefix))
        self._copies.drop(prefix)

    @contextmanager
    def local(self, key: str, *, keep: bool = False, progress: Progress = ignore) -> Iterator[Path]:
        size = self._size_of(key)  # asked each time, so that an old copy never hides a deletion
        try:
            with self._copies.use(key, size, lambda path: self.fetch(key, path, progress)) as path:
                yield path
        finally:
            if not keep:
                self._copies.drop(key)

    def open(self, key: str) -> IO[bytes]:
        return io.BufferedReader(_Ranges(self, key, self._size_of(key)), CHUNK_BYTES)

    def fetch(self, key: str, path: Path, progress: Progress = ignore) -> None:
        size = self._size_of(key)
        with atomic_path(path) as partial, partial.open("wb") as file:
            for at in range(0, size, PART_BYTES):
                progress(at / size)
                file.write(self.get_range(key, at, min(at + PART_BYTES, size)))

    def check(self) -> None:
        self.sizes("ready/")  # nothing is there, but unlike asking for a key this fails without the bucket

    def free_bytes(self) -> None:
        return None

    def close(self) -> None:
        self._copies.drop("")

    def clear_scratch(self) -> None:
        super().clear_scratch()
        self._copies.remove_orphans()
        for draft in self.incoming.glob(f"{PARTIAL_PREFIX}*{_FOR}*"):
            if self.exists(f"{keys.ERASED}/{draft.stem.rpartition(_FOR)[2]}"):
                remove_leftovers([draft], older_than_s=0)

    def _draft(self, key: str) -> Path:
        """Named for its owner's tombstone, so that it goes after an erasure even if its writer was killed."""
        digest = Path(keys.tombstone_key(keys.owner_of(key) or key)).name
        return Path(f"{self.scratch()}{_FOR}{digest}{Path(key).suffix}")

    def _size_of(self, key: str) -> int:
        if (size := self.size(key)) is None:
            raise _absent(key)
        return size

    def _list(self, prefix: str) -> list[tuple[str, int]]:
        with _as_os_errors():
            return [(one["path"], one["size"]) for one in self._bucket.list(prefix).collect()]

    def _put(self, key: str, data: bytes | Path) -> None:
        with _as_os_errors():
            self._bucket.put(key, data, chunk_size=PART_BYTES, max_concurrency=PARTS_AT_ONCE)

    def _move_in(self, key: str, path: Path) -> None:
        path.stat()  # if it is missing, that is not the store's fault
        self._put(key, path)
        path.unlink()

    def _is_gone(self, key: str) -> bool:
        return bool((owner_id := keys.owner_of(key)) and self.is_erased(owner_id))


class _Ranges(io.RawIOBase):
    """An object as a file. obstore's own reader raises errors that do not tell an outage from the rest."""

    def __init__(self, storage: Storage, key: str, size: int) -> None:
        self._storage, self._key, self._size, self._at = storage, key, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(0, offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._at, io.SEEK_END: self._size}[whence])
        return self._at

    def readinto(self, buffer: Any) -> int:
        stop = min(self._at + len(buffer), self._size)
        data = self._storage.get_range(self._key, self._at, stop) if self._at < stop else b""
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)

    def readall(self) -> bytes:
        start, self._at = self._at, max(self._at, self._size)
        return b"".join(self._storage.stream(self._key, start, self._size))


def _absent(key: str) -> FileNotFoundError:
    return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), key)


@contextmanager
def _as_os_errors(key: str | None = None) -> Iterator[None]:
    """obstore's own messages hold the address. `key` is that of an object being read."""
    try:
        yield
    except (FileNotFoundError, BaseError) as error:
        if key and isinstance(error, FileNotFoundError):
            raise _absent(key) from None
        raise StoreError(_in_words(str(error))) from error


def _in_words(answer: str) -> str:
    """By the answer's text, since a listing fails with the same class of error whatever the cause."""
    if "NoSuchBucket" in answer:
        return "The store's bucket does not exist; create it, and try again."
    if "403 Forbidden" in answer or "401 Unauthorized" in answer:
        return "The store refused the server's credentials; check its AWS_* variables."
    return "The store cannot be reached; try again in a moment."
