"""What an API process works with, opened once for its life. It holds nothing that another process needs."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mindframes_api.catalog.database import connect
from mindframes_api.pipeline.errors import TooManyError
from mindframes_api.pipeline.notices import Notices
from mindframes_api.pipeline.scheduling.jobs import Jobs
from mindframes_api.sign_in import address, owner_token
from mindframes_shared.bus.client import Bus
from mindframes_shared.runtime.settings import Settings
from mindframes_shared.storage.store import open_storage

MAX_OPEN_STREAMS = 2000
MAX_OPEN_STREAMS_A_VIEWER = 50


class Server:
    """Made on the event loop, once `prepare_sign_in` has migrated the catalog."""

    def __init__(self, settings: Settings, is_stopping: Callable[[], bool]) -> None:
        self.settings, self.is_stopping = settings, is_stopping
        self.token, self.address = owner_token(settings), address(settings)
        self.storage = open_storage(settings)
        self.catalog = connect(settings)
        self.bus = Bus(settings)
        self.notices = Notices(self.bus)
        self.jobs = Jobs(self.catalog, self.storage, self.bus, self.notices)
        self.emptying_trash = asyncio.Lock()
        self.http_errors: Counter[tuple[int, str]] = Counter()  # by status and route, until Redis has them
        self._open_streams: Counter[str | None] = Counter()

    async def close(self) -> None:
        await self.bus.close()
        self.catalog.close()
        self.storage.close()

    @contextmanager
    def open_stream(self, viewer_id: str | None) -> Iterator[None]:
        """Count an event stream or a relay against this process's limits."""
        streams = self._open_streams
        if streams.total() >= MAX_OPEN_STREAMS or (
            viewer_id and streams[viewer_id] >= MAX_OPEN_STREAMS_A_VIEWER
        ):
            raise TooManyError("Too many event streams and relays are open; close some.")
        streams[viewer_id] += 1
        try:
            yield
        finally:
            streams[viewer_id] -= 1
