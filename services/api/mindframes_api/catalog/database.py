"""The connection, and the few kinds of query that every table shares.

It is used from the event loop alone, so nothing can happen between two calls that no `await` separates.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from mindframes_api.catalog.migrations import migrate
from mindframes_api.catalog.records import Record
from mindframes_shared.domain.errors import InputError

R = TypeVar("R", bound=Record)

PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "foreign_keys = ON",
    "recursive_triggers = ON",
    "secure_delete = ON",
    "temp_store = MEMORY",  # so that nothing is written outside the data folder
)


class Catalog:
    """SQL given to these methods is always ours; values travel as parameters."""

    def __init__(self, path: Path) -> None:
        self.db = sqlite3.connect(path, isolation_level=None)
        self.db.row_factory = sqlite3.Row
        try:
            for pragma in PRAGMAS:
                self.db.execute(f"PRAGMA {pragma}")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                raise InputError(f"{path} is damaged; restore it from a backup.") from None
            raise
        migrate(self.db)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, even inside another transaction, with which it is committed. Never await inside."""
        if not self.db.in_transaction:
            self.db.execute("BEGIN")
            with self.db:
                yield
            return
        self.db.execute("SAVEPOINT inner_part")
        try:
            yield
        except BaseException:
            if self.db.in_transaction:  # a full disk ends the outer one too
                self.db.execute("ROLLBACK TO inner_part")
            raise
        finally:
            if self.db.in_transaction:
                self.db.execute("RELEASE inner_part")

    def run(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        return self.db.execute(sql, values).fetchall()

    def add(self, record: R) -> R:
        columns = asdict(record)
        places = ", ".join("?" * len(columns))
        self.run(f"INSERT INTO {record.TABLE} ({', '.join(columns)}) VALUES ({places})", *columns.values())
        return record

    def select(self, kind: type[R], condition: str, *values: Any) -> list[R]:
        return [kind(**row) for row in self.run(f"SELECT * FROM {kind.TABLE} WHERE {condition}", *values)]

    def first(self, kind: type[R], condition: str, *values: Any) -> R | None:
        return next(iter(self.select(kind, f"{condition} LIMIT 1", *values)), None)

    def find(self, kind: type[R], record_id: str | None) -> R | None:
        return self.first(kind, "id = ?", record_id)

    def get(self, kind: type[R], record_id: str | None) -> R:
        """A record that another's foreign key vouches for."""
        (record,) = self.select(kind, "id = ?", record_id)
        return record

    def update(self, record: Record, **changes: Any) -> None:
        if changes:
            assignments = ", ".join(f"{column} = ?" for column in changes)
            self.run(f"UPDATE {record.TABLE} SET {assignments} WHERE id = ?", *changes.values(), record.id)

    def delete(self, record: Record) -> None:
        self.run(f"DELETE FROM {record.TABLE} WHERE id = ?", record.id)

    def forget_deleted(self) -> None:
        """Empty the write-ahead log, which still holds deleted rows."""
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")
