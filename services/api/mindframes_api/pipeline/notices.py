"""Passing notices to this process's listeners, over one Redis connection however many they are."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
from redis.exceptions import RedisError

from mindframes_shared.bus.client import Bus, channel
from mindframes_shared.contracts import codec
from mindframes_shared.contracts.messages import Notice

POLL_S = 0.25
MAX_UNREAD = 1000


class Notices:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._listeners: dict[str, set[asyncio.Queue[Notice]]] = defaultdict(set)
        self._have_topics_changed = False

    @contextmanager
    def listen(self, topic: str) -> Iterator[asyncio.Queue[Notice]]:
        inbox: asyncio.Queue[Notice] = asyncio.Queue(MAX_UNREAD)
        self._listeners[topic].add(inbox)
        self._have_topics_changed = True
        try:
            yield inbox
        finally:
            self._listeners[topic].remove(inbox)
            if not self._listeners[topic]:
                del self._listeners[topic]
                self._have_topics_changed = True

    def tell(self, notice: Notice) -> None:
        for inbox in self._listeners.get(notice.topic, ()):
            if inbox.full():  # a slow reader loses the oldest notices, and holds nobody up
                inbox.get_nowait()
            inbox.put_nowait(notice)

    async def relay(self) -> None:
        """Hear from the workers on the topics that someone is listening to, for ever."""
        while True:
            with suppress(RedisError):
                await self._relay_while_connected()
            await asyncio.sleep(POLL_S)

    async def _relay_while_connected(self) -> None:
        subscribed: set[str] = set()
        async with self._bus.listener() as listener:
            while True:
                if self._have_topics_changed or not subscribed:
                    wanted, self._have_topics_changed = set(self._listeners), False
                    if added := wanted - subscribed:
                        await listener.subscribe(*map(channel, added))
                    if removed := subscribed - wanted:
                        await listener.unsubscribe(*map(channel, removed))
                    subscribed = wanted
                if not subscribed:
                    return
                if message := await listener.get_message(timeout=POLL_S):
                    with suppress(msgspec.DecodeError, ValueError):
                        self.tell(codec.decode(message["data"], Notice))
