"""The catalog's schema, as the Alembic revisions that lead to it.

A released revision never changes: add another to `versions`, with the next number.
"""

from functools import cache
from pathlib import Path

from sqlalchemy import Connection, inspect

from mindframes_shared.domain.errors import InputError

FOLDER = Path(__file__).parent
# The first releases counted their steps in SQLite's `user_version`, and refuse a number above their own.
_PAST_ALL_STEPS = 1000


@cache
def revisions() -> list[str]:
    """From the files' names, since importing Alembic would slow every start."""
    return sorted(path.name.partition("_")[0] for path in (FOLDER / "versions").glob("[0-9]*.py"))


def latest() -> str:
    return revisions()[-1]


def current(connection: Connection) -> str | None:
    if inspect(connection).has_table("alembic_version"):
        return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    n_steps = (
        connection.dialect.name == "sqlite" and connection.exec_driver_sql("PRAGMA user_version").scalar()
    )
    return f"{n_steps:04}" if n_steps else None


def upgrade(connection: Connection, to: str = "head") -> None:
    """Apply the missing revisions, inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    if revision := current(connection):
        if revision not in revisions():
            raise InputError("The catalog was written by a newer MindFrames; upgrade this one.")
        command.stamp(config, revision)
    command.upgrade(config, to)
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"PRAGMA user_version = {_PAST_ALL_STEPS}")
