import errno
import os
import sqlite3
from contextlib import closing

import pytest

from mindframes_shared.domain.errors import is_disk_full
from mindframes_shared.storage.files import atomic_path


def test_a_failed_write_names_the_output_and_leaves_the_old_file(tmp_path):
    (output := tmp_path / "reel.mp4").write_text("old")

    def write():
        with atomic_path(output) as partial:
            partial.write_text("half")
            raise OSError(errno.ENOSPC, "No space left on device", str(partial))

    with pytest.raises(OSError, match="No space") as caught:
        write()
    assert caught.value.filename == str(output)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("reel.mp4", "old")]


def test_a_full_disk_is_known_from_the_system_and_from_sqlite():
    with closing(sqlite3.connect(":memory:")) as db, pytest.raises(sqlite3.Error) as full:
        db.executescript("PRAGMA max_page_count = 1; CREATE TABLE more (room)")
    assert is_disk_full(full.value)
    assert is_disk_full(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))
    assert not is_disk_full(OSError(errno.EIO, os.strerror(errno.EIO)))
