"""What the routes work with, opened once for the life of the process."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, HTTPException
from starlette.requests import HTTPConnection

from mindframes_api.catalog.database import Catalog
from mindframes_api.pipeline.notices import Notices
from mindframes_api.pipeline.scheduler import Scheduler
from mindframes_api.sign_in import owner_token
from mindframes_shared.bus.client import Bus
from mindframes_shared.runtime.settings import Settings
from mindframes_shared.storage.store import Storage

MAX_OPEN_STREAMS = 2000
MAX_OPEN_STREAMS_A_VIEWER = 50


class Server:
    def __init__(self, settings: Settings, is_stopping: Callable[[], bool]) -> None:
        self.settings, self.is_stopping = settings, is_stopping
        self.storage = Storage(settings.data_dir)
        self.token = owner_token(settings)
        self.catalog = Catalog(settings.data_dir / "catalog.sqlite3")
        self.bus = Bus(settings)
        self.notices = Notices(self.bus)
        self.jobs = Scheduler(self.catalog, self.storage, self.bus, self.notices)
        self._open_streams: Counter[str | None] = Counter()

    async def close(self) -> None:
        await self.bus.close()
        self.catalog.db.close()

    @contextmanager
    def open_stream(self, viewer_id: str | None) -> Iterator[None]:
        """Count an event stream or a relay against the limits."""
        streams = self._open_streams
        if streams.total() >= MAX_OPEN_STREAMS or (
            viewer_id and streams[viewer_id] >= MAX_OPEN_STREAMS_A_VIEWER
        ):
            raise HTTPException(429, "Too many event streams and relays are open; close some.")
        streams[viewer_id] += 1
        try:
            yield
        finally:
            streams[viewer_id] -= 1


async def _server(connection: HTTPConnection) -> Server:
    server: Server = connection.state.server
    return server


TheServer = Annotated[Server, Depends(_server)]
