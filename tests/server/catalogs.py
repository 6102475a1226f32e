"""An empty catalog on either column, with no server around it."""

from contextlib import ExitStack, closing, contextmanager

from mindframes_api.catalog.database import connect
from mindframes_shared.runtime.settings import Settings
from tests.backends import Postgres, shared


@contextmanager
def empty_catalog(column, folder):
    """Gives a function that opens it, as each process would for itself."""
    with ExitStack() as opened:
        url = None
        if column == "several":
            postgres = shared(Postgres)
            opened.callback(postgres.drop, database := postgres.create())
            url = postgres.url(database)
        yield lambda: opened.enter_context(closing(connect(Settings(data_dir=folder, database_url=url))))
