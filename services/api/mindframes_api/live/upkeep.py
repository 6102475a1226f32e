"""What the leading API does for live recordings, each second."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

import msgspec

from mindframes_api.catalog.engines import CatalogChangedError
from mindframes_api.catalog.live import due_recordings
from mindframes_api.catalog.records import JobRecord
from mindframes_api.live.provisional import request_for
from mindframes_api.live.runs import stop
from mindframes_api.live.upgrade import upgraded
from mindframes_api.pipeline.job_records import message_of
from mindframes_api.pipeline.server import Server
from mindframes_shared.bus import live
from mindframes_shared.contracts.live import SCORE_EVERY_S, ScoreLive, Stopped

_ticks = count()


async def tend_recordings(server: Server) -> None:
    """Each has its own second in the cycle, which spreads the load."""
    recordings = await asyncio.to_thread(_due, server, next(_ticks) % SCORE_EVERY_S)
    await live.forward(server.bus, (Stopped(one.id) for one in recordings if one.stopped_at))
    if not (going_on := [one for one in recordings if not one.stopped_at]):
        return
    fields = live.LATEST_S, live.CUT_AT, live.ABANDONED
    pairs = list(
        zip(going_on, await live.noted(server.bus, (one.id for one in going_on), *fields), strict=True)
    )
    await server.bus.send(*await asyncio.to_thread(lambda: list(_requests(server, pairs))))
    for recording, noted in pairs:
        if live.ABANDONED in noted:
            await stop(server, recording)


def _due(server: Server, turn: int) -> list[JobRecord]:
    recordings = [upgraded(server, one) for one in due_recordings(server.catalog, turn, SCORE_EVERY_S)]
    for recording in recordings:
        # A stopped recording needs its own host no more: any worker can file what is in the store.
        job = message_of(recording)
        if job.is_stopped and job.worker and ("ingest", job.worker) not in server.jobs.workers:
            server.jobs.retry(recording, msgspec.structs.replace(job, worker=None))
    return recordings


def _requests(server: Server, pairs: list[tuple[JobRecord, dict[str, bytes]]]) -> Iterator[ScoreLive]:
    for recording, noted in pairs:
        with suppress(CatalogChangedError):  # it has just been deleted
            if request := request_for(server, recording, noted):
                yield request
