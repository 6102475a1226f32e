"""The catalog's migrations and transactions, and the cache of pieces."""

import os
import sqlite3
import time
from contextlib import closing, suppress

import pytest

from mindframes_api.catalog.database import Catalog
from mindframes_api.catalog.migrations import STEPS, migrate
from mindframes_api.catalog.records import ViewerRecord
from mindframes_editor.handlers import cache
from mindframes_shared.domain.errors import InputError
from mindframes_shared.storage.store import Storage

ADD_COLUMN = "ALTER TABLE viewers ADD COLUMN hat TEXT DEFAULT 'none'"


@pytest.fixture
def catalog(tmp_path):
    opened = Catalog(tmp_path / "catalog")
    opened.add(ViewerRecord(id="1", name="first"))
    with closing(opened.db):
        yield opened


def test_a_new_step_keeps_the_data_and_is_applied_once(catalog):
    for _ in range(2):
        migrate(catalog.db, (*STEPS, ADD_COLUMN))
    assert tuple(catalog.run("SELECT name, hat FROM viewers")[0]) == ("first", "none")
    assert catalog.run("PRAGMA user_version")[0][0] == len(STEPS) + 1


def test_a_step_that_fails_changes_nothing(catalog):
    with pytest.raises(sqlite3.OperationalError):
        migrate(catalog.db, (*STEPS, f"{ADD_COLUMN}; SELECT nonsense"))
    assert catalog.get(ViewerRecord, "1").name == "first"
    assert catalog.run("PRAGMA user_version")[0][0] == len(STEPS)


def test_a_newer_catalog_is_refused(catalog, tmp_path):
    migrate(catalog.db, (*STEPS, ADD_COLUMN))
    with pytest.raises(InputError, match="newer MindFrames"):
        Catalog(tmp_path / "catalog")


def test_an_inner_transaction_fails_alone(catalog):
    with catalog.transaction():
        catalog.add(ViewerRecord(id="2", name="kept"))
        with suppress(sqlite3.IntegrityError), catalog.transaction():
            catalog.add(ViewerRecord(id="3", name="undone"))
            catalog.add(ViewerRecord(id="4", name="FIRST"))
    assert [viewer.name for viewer in catalog.select(ViewerRecord, "1 ORDER BY seq")] == ["first", "kept"]


def test_the_cache_drops_the_least_recently_used_and_spares_what_is_in_use(tmp_path):
    storage, ages_s = Storage(tmp_path), {"oldest": 9000, "old": 8000, "in use": 9, "joined": 1}
    for name, age_s in ages_s.items():
        (folder := cache.cache_folder(storage, name)).mkdir(parents=True)
        (folder / name).write_bytes(bytes(100))
        os.utime(folder / name, (time.time() - age_s,) * 2)

    def left_within(limit_bytes):
        cache.evict(storage, limit_bytes, spent=[cache.cache_folder(storage, "joined") / "joined"])
        return {path.name for path in tmp_path.glob("videos/*/pieces/*")}

    assert left_within(400) == set(ages_s)
    assert left_within(399) == {"old", "in use", "joined"}
    assert left_within(0) == {"in use"}
