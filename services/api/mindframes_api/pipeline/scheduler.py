"""Seeing every job through: the catalog says what was asked for, the files say what is done.

One pass, `_advance`, compares the two with Redis and takes each job a step further. It runs when a worker
reports and every second besides, so a crash of anything, or a wiped Redis, needs no handling of its own.
"""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
import structlog
from redis.exceptions import RedisError

from mindframes_api.catalog.database import Catalog
from mindframes_api.catalog.records import JobRecord
from mindframes_api.http.schemas.common import Work
from mindframes_api.pipeline.job_records import Scope, derived_id, message_of
from mindframes_api.pipeline.notices import Notices
from mindframes_shared.bus.client import JOBS_TOPIC, Batch, Bus, JobState
from mindframes_shared.contracts import codec
from mindframes_shared.contracts.kinds import JOB_KINDS
from mindframes_shared.contracts.messages import Job, Notice
from mindframes_shared.domain.errors import is_disk_full
from mindframes_shared.storage.store import Storage

RECONCILE_S = 1.0
KEEP_DERIVED_S = 24 * 3600
# Long enough that whoever is polling sees the failure before asking again starts another try.
RETRY_AFTER_S = 5.0

log = structlog.get_logger()


class Scheduler:
    def __init__(self, catalog: Catalog, storage: Storage, bus: Bus, notices: Notices) -> None:
        self.catalog, self.storage, self.bus, self.notices = catalog, storage, bus, notices
        # What follows from a job of each kind being done; run in the transaction that records it.
        self.on_completion: Mapping[str, Callable[[JobRecord], None]] = {}
        self.workers: list[tuple[str, str]] = []  # each one's service and host, as last heard
        self._states: dict[str, JobState] = {}
        self._ended: set[str] = set()  # to withdraw from Redis

    def submit(self, job: Job[Any], scope: Scope, job_id: str, keep_s: float | None = None) -> JobRecord:
        record = JobRecord(
            id=job_id,
            kind=type(job).__name__,
            message=codec.encode(msgspec.structs.replace(job, job_id=job_id)),
            expires_at=None if keep_s is None else time.time() + keep_s,
            **vars(scope),
        )
        with self.catalog.transaction():
            self.catalog.add(record)
            for needed_id in set(filter(None, job.needs())):
                self.catalog.run("INSERT INTO needs VALUES (?, ?)", job_id, needed_id)
            self.storage.make_folder(self.storage.job(job_id))
        self._ended.add(job_id)  # Redis may remember an earlier job of this name
        self._nudge(job_id)
        return record

    def derive(self, job: Job[Any], scope: Scope, keep_s: float | None = KEEP_DERIVED_S) -> JobRecord:
        """Ask for something that follows from its inputs alone, unless it has been asked for already."""
        job_id = derived_id(job, scope)
        record = self.catalog.find(JobRecord, job_id)
        if record is None:
            return self.submit(job, scope, job_id, keep_s)
        if keep_s and record.expires_at and record.expires_at < time.time() + keep_s / 2:
            self.catalog.update(record, expires_at=time.time() + keep_s)
        is_lost = record.status == "done" and not self.storage.is_done(job_id)
        if is_lost or (record.retry_after and record.retry_after < time.time()):
            self.retry(record)
        return self.catalog.get(JobRecord, job_id)

    def record_done(self, job: Job[Any], scope: Scope, job_id: str, result: object) -> None:
        """File what the API worked out itself, like any worker's result."""
        with self.catalog.transaction():
            record = self.submit(job, scope, job_id)
            self.storage.finish(job_id, result)
            self._end(record)

    def retry(self, record: JobRecord) -> None:
        self.catalog.update(record, status="queued", error=None, retry_after=None)
        self._ended.add(record.id)
        self._nudge(record.id)

    def cancel(self, record: JobRecord) -> None:
        if record.status == "queued":
            self._end(record, "It was cancelled.", retryable=True)

    def work(self, record: JobRecord) -> Work:
        if record.status != "queued":
            return Work(
                id=record.id,
                status=record.status,
                progress=float(record.status == "done"),
                error=record.error,
            )
        state = self._states.get(record.id)
        if state and state.error:  # the catalog could not be told, so the disk is probably full
            return Work(id=record.id, status="failed", progress=0, error=state.error)
        running = state is not None and state.running
        return Work(
            id=record.id, status="running" if running else "queued", progress=state.progress if state else 0
        )

    def notice(self, record: JobRecord, topic: str) -> Notice:
        return Notice(topic, "work", {"kind": record.kind, **dict(self.work(record))})

    async def find_workers(self) -> list[tuple[str, str]]:
        self.workers = await self.bus.workers()
        return self.workers

    def result(self, record: JobRecord) -> Any:
        return self.storage.result(record.id, JOB_KINDS[record.kind].RESULT)

    async def wait(self, record: JobRecord, timeout_s: float) -> JobRecord | None:
        """The job once it has ended, or as it is after `timeout_s`. None if it has been deleted."""
        with self.notices.listen(record.id) as inbox, suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                while (now := self.catalog.find(JobRecord, record.id)) and now.status == "queued":
                    await inbox.get()
        return self.catalog.find(JobRecord, record.id)

    async def withdraw_strays(self) -> None:
        """Clear Redis of jobs whose end it missed, through a crash on either side."""
        known = await self.bus.job_ids()
        await self.bus.withdraw(job_id for job_id in known if not self._is_unfinished(job_id))
        await self.bus.sweep()

    async def run(self) -> None:
        due_s, is_waiting = 0.0, False
        with self.notices.listen(JOBS_TOPIC) as inbox:
            while True:
                job_ids = set()
                with suppress(TimeoutError):
                    job_ids.add((await asyncio.wait_for(inbox.get(), due_s - time.monotonic())).data)
                while not inbox.empty():
                    job_ids.add(inbox.get_nowait().data)
                if everything := time.monotonic() >= due_s:
                    due_s = time.monotonic() + RECONCILE_S
                try:
                    await self._advance(None if everything else job_ids)
                    is_waiting = False
                except (RedisError, sqlite3.Error, OSError) as error:
                    if not is_waiting:
                        log.warning("jobs are waiting", reason=str(error))
                    is_waiting = True
                    await asyncio.sleep(RECONCILE_S / 4)

    async def _advance(self, job_ids: set[str] | None) -> None:
        if job_ids is None:
            records = self.catalog.select(JobRecord, "status = 'queued'")
            self._states = {r.id: self._states[r.id] for r in records if r.id in self._states}
        else:
            records = [record for job_id in job_ids if (record := self.catalog.find(JobRecord, job_id))]
        with self.catalog.transaction():
            ready = [record for record in records if self._step(record, self._is_ready)]
        ended, self._ended = self._ended, set()
        try:
            await self.bus.withdraw(ended)
        except RedisError:
            self._ended |= ended
            raise
        batch = self.bus.batch()
        for record, state in zip(ready, await self.bus.states([record.id for record in ready]), strict=True):
            if record.id not in self._ended:  # as it is if it was cancelled while we waited for Redis
                self._step(record, partial(self._follow, state, batch))
        await batch.commit()

    def _step(self, record: JobRecord, step: Callable[[JobRecord], bool | None]) -> bool:
        """Take a step with a job that is still unfinished. If the job is at fault, it fails alone."""
        if not self._is_unfinished(record.id):
            return False
        try:
            return bool(step(record))
        except sqlite3.OperationalError:
            raise
        except Exception as error:
            if isinstance(error, OSError) and is_disk_full(error):
                raise
            log.exception("job failed", job=record.id, kind=record.kind)
            self._end(record, "The server could not carry this on; its log has the details.", retryable=True)
            return False

    def _is_unfinished(self, job_id: str) -> bool:
        return bool(self.catalog.run("SELECT 1 FROM jobs WHERE id = ? AND status = 'queued'", job_id))

    def _follow(self, state: JobState | None, batch: Batch, record: JobRecord) -> None:
        if state is None:
            self._states.pop(record.id, None)
            batch.enqueue(message_of(record))
            return
        if state != self._states.get(record.id):
            self._states[record.id] = state
            self._announce(record)
        if state.error:
            self._end(record, state.error, retryable=state.retryable)

    def _is_ready(self, record: JobRecord) -> bool:
        """Whether the job belongs in Redis now. Ends it if it is done, or never can be."""
        if self.storage.is_done(record.id):
            self._end(record)
            return False
        self.storage.job(record.id).mkdir(exist_ok=True)  # were it missing, workers would take it for erased
        needed = self.catalog.run(
            "SELECT status, error, retry_after FROM needs LEFT JOIN jobs ON id = needed_id WHERE job_id = ?",
            record.id,
        )
        for status, error, retry_after in needed:
            if status in (None, "failed"):
                reason = error or "What this was to be made from was replaced or deleted; ask again."
                self._end(record, reason, retryable=status is None or retry_after is not None)
                return False
        return all(status == "done" for status, _, _ in needed)

    def _end(self, record: JobRecord, error: str | None = None, *, retryable: bool = False) -> None:
        with self.catalog.transaction():
            retry_after = time.time() + RETRY_AFTER_S if retryable else None
            self.catalog.update(
                record, status="failed" if error else "done", error=error, retry_after=retry_after
            )
            if not error and record.kind in self.on_completion:
                self.on_completion[record.kind](record)
        self._states.pop(record.id, None)
        self._ended.add(record.id)
        self._announce(record)
        for (waiting_id,) in self.catalog.run("SELECT job_id FROM needs WHERE needed_id = ?", record.id):
            self._nudge(waiting_id)
        self._nudge(record.id)

    def _announce(self, record: JobRecord) -> None:
        if now := self.catalog.find(JobRecord, record.id):
            for topic in filter(None, (now.id, now.viewing_id)):
                self.notices.tell(self.notice(now, topic))

    def _nudge(self, job_id: str) -> None:
        self.notices.tell(Notice(JOBS_TOPIC, "changed", job_id))
