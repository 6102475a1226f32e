"""Removing the files and queued messages of whatever has left the catalog."""

import asyncio
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from redis.exceptions import RedisError

from mindframes_api.catalog import search
from mindframes_api.catalog.database import Catalog
from mindframes_api.server import Server
from mindframes_shared.contracts.messages import Notice
from mindframes_shared.storage.files import PARTIAL_PREFIX

IDEMPOTENCY_S = 7 * 24 * 3600
# No write is left untouched for this long by a worker that is still alive.
ABANDONED_S = 3600
_TABLES = ("viewers", "videos", "viewings", "edits", "jobs")
# An id comes back when a job is asked for again, or an Idempotency-Key is.
_IN_CATALOG = " UNION ALL ".join(f"SELECT 1 FROM {table} WHERE id = ?1" for table in _TABLES)


@contextmanager
def adopting(server: Server, upload: Path, path: Path) -> Iterator[None]:
    """A transaction that lists the video or job to which `upload` then belongs, as `path`.

    Until it is committed the folder counts as trash, so neither a crash nor a full disk orphans the file.
    """
    folder = path.parent.parent.name, path.parent.name
    server.catalog.run("INSERT INTO trash VALUES (?, ?, 0)", *folder)
    with server.catalog.transaction():
        server.storage.adopt(upload, path)
        yield
        server.catalog.run("DELETE FROM trash WHERE folder = ? AND id = ?", *folder)


async def empty_trash(server: Server) -> None:
    """If Redis is away or we crash, what is left stays listed for the next time."""
    catalog, storage = server.catalog, server.storage
    rows = catalog.run("SELECT rowid, * FROM trash")
    if not rows:
        return
    # Renamed before any await: workers' writes then fail, and a job that is asked for again starts clean.
    gone, doomed = [row for row in rows if not catalog.run(_IN_CATALOG, row["id"])], []
    for row in gone:
        with suppress(FileNotFoundError):
            doomed.append((storage.root / row["folder"] / row["id"]).rename(storage.scratch()))
        server.notices.tell(Notice(row["id"], "deleted", {}))
    is_private = any(row["private"] for row in rows)
    try:
        await (server.bus.purge if is_private else server.bus.withdraw)(row["id"] for row in gone)
    except RedisError:
        rows = []
    finally:
        await asyncio.to_thread(_remove, doomed)
    with catalog.transaction():
        for row in rows:
            catalog.run("DELETE FROM trash WHERE rowid = ? AND id = ?", row["rowid"], row["id"])
    if any(row["folder"] == "viewers" for row in rows):
        _scrub(catalog)
    if is_private:
        catalog.forget_deleted()


def _remove(folders: list[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def _scrub(catalog: Catalog) -> None:
    """Even with `secure_delete`, copies of rows that once moved between pages stay in the gaps."""
    unused = " AND ".join(f"id NOT IN (SELECT id FROM {table})" for table in _TABLES)
    catalog.run(f"DELETE FROM idempotency WHERE {unused}")
    search.compact(catalog)
    with suppress(sqlite3.OperationalError):  # it needs room for a second copy
        catalog.run("VACUUM")


def expire(server: Server) -> None:
    """Drop what can be worked out again, once it has gone unused and nothing is waiting on it."""
    server.catalog.run("DELETE FROM idempotency WHERE created_at < ?", time.time() - IDEMPOTENCY_S)
    server.catalog.run(
        """
        DELETE FROM jobs WHERE expires_at < ? AND id NOT IN (
            SELECT needed_id FROM jobs JOIN needs ON job_id = id WHERE status = 'queued'
        )
        """,
        time.time(),
    )


def remove_leftovers(root: Path, *patterns: str, older_than_s: float = ABANDONED_S) -> None:
    """Remove the half-written files of processes that were killed, from the folders that match."""
    for pattern in patterns:
        for path in root.glob(f"{pattern}/{PARTIAL_PREFIX}*"):
            with suppress(FileNotFoundError):
                if path.stat().st_mtime <= time.time() - older_than_s:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
