"""A backup's format: a tar file that is written and read in one pass, so it may be a pipe.

FORMAT             "MindFrames backup 1"
videos/, jobs/     the store's objects
catalog.sqlite3    the catalog, as SQLite whatever the server's is, so that a later version can migrate it
token              the owner's
SHA256SUMS         of all the above, by which a damaged or incomplete backup is known
"""

import hashlib
import io
import lzma
import re
import tarfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from mindframes_shared.domain.errors import InputError

CATALOG, TOKEN = "catalog.sqlite3", "token"
_FORMAT, _SUMS = "FORMAT", "SHA256SUMS"
_TITLE, _VERSION = b"MindFrames backup ", b"1\n"
# No part begins with a dot, so no name can lead out of the store.
_OBJECT = re.compile(r"(videos|jobs)(/\w[\w.-]{0,200}){2,4}", re.ASCII)
_CHUNK_BYTES = 2**20
_DAMAGED = "The backup is damaged or incomplete; copy it again, or use another."
_FOREIGN = "That is not a MindFrames backup; give a file that `mindframes backup` wrote."


class _Hashing(io.RawIOBase):
    """Passes on what is read from a file, and takes its digest."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.digest = file, hashlib.sha256()

    def read(self, size: int = -1) -> bytes:
        self.digest.update(data := self.file.read(size))
        return data


class Writer:
    def __init__(self, tar: tarfile.TarFile) -> None:
        self._tar = tar
        self.digests: dict[str, str] = {}

    def add(self, name: str, content: bytes | IO[bytes]) -> None:
        file = io.BytesIO(content) if isinstance(content, bytes) else content
        member = tarfile.TarInfo(name)
        member.size, member.mode, member.mtime = file.seek(0, io.SEEK_END), 0o600, int(time.time())
        file.seek(0)
        self._tar.addfile(member, hashing := _Hashing(file))
        self.digests[name] = hashing.digest.hexdigest()


@contextmanager
def writing(output: IO[bytes]) -> Iterator[Writer]:
    with tarfile.open(fileobj=output, mode="w|", bufsize=_CHUNK_BYTES) as tar:
        writer = Writer(tar)
        writer.add(_FORMAT, _TITLE + _VERSION)
        yield writer
        writer.add(_SUMS, _listing(writer.digests))


def members(source: IO[bytes], draft: Path) -> Iterator[str]:
    """Put each member in turn at `draft`, and yield its name. They are sound only if this runs to its end."""
    digests: dict[str, str] = {}
    try:
        with tarfile.open(fileobj=source, mode="r|*") as tar:
            for member in tar:
                _check_member(member, digests)
                content = tar.extractfile(member)
                assert content is not None
                if member.name == _FORMAT:
                    digests[_FORMAT] = hashlib.sha256(title := content.read(100)).hexdigest()
                    _check_title(title)
                elif member.name == _SUMS:
                    is_whole = content.read(len(listing := _listing(digests)) + 1) == listing
                    if is_whole and CATALOG in digests and not tar.next():
                        return
                    break
                else:
                    digests[member.name] = _copy(content, draft)
                    yield member.name
    except (tarfile.TarError, EOFError, zlib.error, lzma.LZMAError):
        pass
    raise InputError(_DAMAGED if digests else _FOREIGN)


def _check_member(member: tarfile.TarInfo, earlier: dict[str, str]) -> None:
    if not earlier and member.name != _FORMAT:
        raise InputError(_FOREIGN)
    is_ours = member.name in (_FORMAT, CATALOG, TOKEN, _SUMS) or _OBJECT.fullmatch(member.name)
    if not is_ours or not member.isfile() or member.issparse() or member.name in earlier:
        raise InputError(f"The backup holds {member.name[:100]!r}, which has no place in one; use another.")


def _check_title(title: bytes) -> None:
    if not title.startswith(_TITLE):
        raise InputError(_FOREIGN)
    if title != _TITLE + _VERSION:
        raise InputError("A newer MindFrames wrote this backup; upgrade, and try again.")


def _copy(content: IO[bytes], path: Path) -> str:
    hashing = _Hashing(content)
    with path.open("wb") as file:
        while chunk := hashing.read(_CHUNK_BYTES):
            file.write(chunk)
    return hashing.digest.hexdigest()


def _listing(digests: dict[str, str]) -> bytes:
    """As `sha256sum` writes it."""
    return "".join(f"{digest}  {name}\n" for name, digest in digests.items()).encode()
