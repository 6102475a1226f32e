"""A worker process: a loop for each of its queues, and what it does besides."""

import asyncio
import signal
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import structlog
from redis.exceptions import RedisError

from mindframes_shared.bus.client import WORKER_EXPIRY_S, Bus
from mindframes_shared.bus.queue_worker import RECONNECT_S, QueueWorker
from mindframes_shared.bus.subscriptions import Subscription
from mindframes_shared.domain.errors import InputError
from mindframes_shared.runtime.settings import Settings
from mindframes_shared.storage.store import Storage, open_storage

ANNOUNCE_S = WORKER_EXPIRY_S / 5
CLEAR_SCRATCH_S = 10

log = structlog.get_logger()


async def run_worker(service: str, subscriptions: Sequence[Subscription], settings: Settings) -> None:
    """Serve the subscriptions until SIGTERM or SIGINT, then hand unfinished work back."""
    bus, storage = Bus(settings), open_storage(settings)
    stopping = asyncio.Event()
    loop = asyncio.get_running_loop()
    loop.set_default_executor(
        ThreadPoolExecutor(4 + sum(subscription.concurrency for subscription in subscriptions))
    )
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stopping.set)
    queues = [subscription.queue for subscription in subscriptions]
    log.info("started", queues=queues)
    await _wait_for_redis(bus, stopping)
    known_markers: set[str | None] = {None}

    async def has_another_store() -> bool:
        """If so, the API would wait for ever for the results that this worker stores."""
        with suppress(RedisError, OSError):
            if (marker := await bus.store_marker()) not in known_markers:
                if not await asyncio.to_thread(storage.exists, str(marker)):
                    return True
                known_markers.add(marker)
        return False

    if not (is_astray := await has_another_store()):
        async with asyncio.TaskGroup() as tasks:
            for subscription in subscriptions:
                tasks.create_task(QueueWorker(subscription, bus, storage, settings, stopping).serve())
            tasks.create_task(_clear_scratch(storage, stopping))
            tasks.create_task(_announce(service, queues, bus, settings, stopping))
            while not stopping.is_set() and not (is_astray := await has_another_store()):
                await _pause(ANNOUNCE_S, stopping)
            stopping.set()
    with suppress(RedisError):
        await bus.retire(service)
    await bus.close()
    storage.close()
    if is_astray:
        raise InputError(
            "This worker's store is not the API's; give both the same MINDFRAMES_STORAGE_URL or data folder."
        )
    log.info("stopped")


async def _announce(
    service: str, queues: list[str], bus: Bus, settings: Settings, stopping: asyncio.Event
) -> None:
    while not stopping.is_set():
        pause_s = RECONNECT_S
        with suppress(RedisError, OSError):
            await bus.announce(service, settings.worker_name, queues)
            pause_s = ANNOUNCE_S
            if settings.heartbeat_file:
                settings.heartbeat_file.touch()
        await _pause(pause_s, stopping)


async def _pause(pause_s: float, stopping: asyncio.Event) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(stopping.wait(), pause_s)


async def _clear_scratch(storage: Storage, stopping: asyncio.Event) -> None:
    """Nobody else may ever see what killed workers left on this machine."""
    while not stopping.is_set():
        with suppress(OSError):
            await asyncio.to_thread(storage.clear_scratch)
        await _pause(CLEAR_SCRATCH_S, stopping)


async def _wait_for_redis(bus: Bus, stopping: asyncio.Event) -> None:
    """No work is taken before its version and its time are known."""
    is_logged = False
    while not stopping.is_set():
        try:
            await bus.check_version()
            await bus.now_s()
            return
        except RedisError as error:
            if not is_logged:
                log.warning("waiting for Redis", reason=str(error))
            is_logged = True
            await asyncio.sleep(RECONNECT_S)
