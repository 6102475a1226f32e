"""What the API does by the clock."""

import asyncio
import sqlite3
import time
from collections.abc import Awaitable, Callable
from itertools import count

import structlog
from redis.exceptions import RedisError

from mindframes_api.catalog.records import JobRecord
from mindframes_api.live.provisional import REFRESH_S, refresh_provisional
from mindframes_api.pipeline.transcription import transcribe_next
from mindframes_api.privacy.erasure import ABANDONED_S, empty_trash, expire, remove_leftovers
from mindframes_api.server import Server

SWEEP_S = 60

log = structlog.get_logger()


async def run_maintenance(server: Server) -> None:
    ticks = count()

    async def refresh_live() -> None:
        # Each live recording has its own second in the cycle, which spreads the load.
        due = "status = 'queued' AND kind = 'RecordLive' AND seq % ? = ?"
        with server.catalog.transaction():
            for recording in server.catalog.select(JobRecord, due, REFRESH_S, next(ticks) % REFRESH_S):
                refresh_provisional(server, recording)

    async def tidy() -> None:
        expire(server)
        await empty_trash(server)
        await server.bus.forget_purged()

    async def transcribe() -> None:
        transcribe_next(server)

    async def check_files() -> None:
        await _redo_lost(server)
        await asyncio.to_thread(remove_leftovers, server.storage.root, "jobs/*", "videos/*/pieces")

    await asyncio.gather(
        _every(1, refresh_live),
        _every(1, tidy),
        _every(1, server.jobs.find_workers),
        _every(1, transcribe),
        _every(SWEEP_S, server.jobs.withdraw_strays),
        _every(ABANDONED_S, check_files),
    )


async def _redo_lost(server: Server) -> None:
    """Queue finished jobs again if their results have gone, as they may in a backup of a running server."""
    # A transcript with an expiry has been replaced by subtitles. Done again, it would replace them.
    kept = "SELECT id FROM jobs WHERE status = 'done' AND (kind != 'Transcribe' OR expires_at IS NULL)"
    done = [job_id for (job_id,) in server.catalog.run(kept)]
    lost = await asyncio.to_thread(lambda: [job_id for job_id in done if not server.storage.is_done(job_id)])
    with server.catalog.transaction():
        for job_id in lost:
            if record := server.catalog.first(JobRecord, "id = ? AND status = 'done'", job_id):
                log.warning("result lost", job=job_id, kind=record.kind)
                server.jobs.retry(record)


async def _every(period_s: float, duty: Callable[[], Awaitable[object]]) -> None:
    """At once, and then each period. No duty's failure holds up another."""
    while True:
        due_s = time.monotonic() + period_s
        try:
            await duty()
        except (RedisError, sqlite3.OperationalError, OSError) as error:
            log.debug("upkeep is waiting", duty=duty.__name__, reason=str(error))
            due_s = time.monotonic() + 1
        except Exception:
            log.exception("upkeep failed", duty=duty.__name__)
        await asyncio.sleep(due_s - time.monotonic())
