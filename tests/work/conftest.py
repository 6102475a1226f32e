import secrets

import pytest

from mindframes_shared.runtime.settings import load_settings
from mindframes_shared.storage.store import open_storage
from tests.backends import BUCKET, S3, shared


@pytest.fixture
def open_store(column, tmp_path):
    """Opens one store as another machine would, or with other settings. Options in capitals are for S3."""
    prefix, opened = secrets.token_hex(6), []

    def open_one(**given):
        variables = {name: given.pop(name) for name in list(given) if name.isupper()}
        settings = {"data_dir": tmp_path / "data"}
        if column == "several":
            variables = shared(S3).variables | variables
            settings = {
                "data_dir": tmp_path / f"data-{len(opened)}",
                "storage_url": f"s3://{BUCKET}/{prefix}",
            }
        settings["data_dir"].mkdir(exist_ok=True)
        options = {name.lower(): value for name, value in variables.items() if name != "AWS_ALLOW_HTTP"}
        opened.append(open_storage(load_settings(**settings | given), **options))
        return opened[-1]

    yield open_one
    for one in opened:
        one.close()


@pytest.fixture
def store(open_store):
    return open_store()
