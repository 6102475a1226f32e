"""A live recording's journal in the store: chunks of records, each with what it takes to carry on from it."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

from mindframes_ingest.live.recording.assembler import Tally
from mindframes_shared.bus.subscriptions import StoppedError
from mindframes_shared.contracts import codec
from mindframes_shared.contracts.recordings import HOST_SOURCES, RecordLive
from mindframes_shared.contracts.relay import PACKETS
from mindframes_shared.storage.chunks import Chunk, covering, list_chunks
from mindframes_shared.storage.keys import job_key
from mindframes_shared.storage.store import Storage

READINGS = "readings"  # in the recording's folder: these chunks
GROWN_JOURNAL = "journal"  # one file, as a recording left it that has no `began_s`
# About 45 s. Smaller chunks are replaced by one of this size, so that an hour is read as some 80 objects.
FULL_BYTES = 2**18
READERS = 8


@dataclass(frozen=True)
class Checkpoint:
    tally: Tally = field(default_factory=Tally)
    run: int = 0
    # Of a relay: how many of the run's bytes have been decoded, and the decoder's state after them.
    offset: int = 0
    decoder: dict[str, Any] | None = None


@dataclass(frozen=True)
class _Stored:
    records: bytes
    checkpoint: Checkpoint


@dataclass(frozen=True)
class _Write:
    chunk: Chunk
    data: bytes
    replaces: list[Chunk]
    decoded: tuple[int, int]  # the run and offset up to which relayed packets are then no longer needed


class Journal:
    """Two workers may write at once, when one has not yet noticed that it has lost the job.

    From a host's source each writes a run of its own. From any other, they write the same bytes.
    """

    def __init__(self, storage: Storage, job: RecordLive) -> None:
        """Reads where the last worker left off."""
        self._storage, self._job = storage, job
        self._recent = bytearray()  # since the last full chunk
        self._small: list[Chunk] = []  # those that cover part of it
        self._unwritten: deque[_Write] = deque()
        self._writing = Lock()  # a thread outlives the cancelled task that began it
        self.resumed, self.run, self._start = Checkpoint(), 0, 0
        if chunks := self._chunks() or self._adopt_grown():
            self.resumed = self._load(last := chunks[-1]).checkpoint
            self.run = self.resumed.run + (job.source in HOST_SOURCES)
            self._start = last.end if last.run == self.run else 0

    @property
    def is_full(self) -> bool:
        return len(self._recent) >= FULL_BYTES

    @property
    def has_unwritten(self) -> bool:
        return bool(self._unwritten)

    def add(self, records: bytearray) -> None:
        self._recent += records

    def cut(self, checkpoint: Checkpoint) -> None:
        """Make a chunk, for `write`, of the records that are in none yet."""
        end, is_closed = self._start + len(self._recent), self.is_full or checkpoint.run != self.run
        start = self._small[-1].end if self._small and not is_closed else self._start
        if start < end:
            chunk = Chunk(self.run, start, end)
            data = codec.encode(_Stored(bytes(self._recent[start - self._start :]), checkpoint))
            replaces = [small for small in self._small if is_closed and small != chunk]
            self._unwritten.append(_Write(chunk, data, replaces, (checkpoint.run, checkpoint.offset)))
            self._small.append(chunk)
        if is_closed:
            self._start = end if checkpoint.run == self.run else 0
            self.run, self._recent, self._small = checkpoint.run, bytearray(), []

    def write(self) -> None:
        """It may run in a thread while records are added. After a failure it can be called again."""
        with self._writing:
            while self._unwritten:
                self._write(self._unwritten[0])
                self._unwritten.popleft()

    def _write(self, write: _Write) -> None:
        storage, job_id = self._storage, self._job.job_id
        storage.put(write.chunk.key(job_id, READINGS), write.data)
        spent = [chunk.key(job_id, READINGS) for chunk in write.replaces]
        if self._job.source == "relay":
            packets = list_chunks(storage, job_id, PACKETS)
            spent += [one.key(job_id, PACKETS) for one in packets if (one.run, one.end) <= write.decoded]
        if spent:
            storage.delete(*spent)

    def check_not_overtaken(self) -> None:
        own = self.run, self._start + len(self._recent)
        if any((chunk.run, chunk.end) > own for chunk in self._chunks()):
            raise StoppedError

    def read(self) -> bytes:
        """All the records in the store."""
        chunks, parts, reached = self._chunks(), [], Chunk(0, 0, 0)
        with ThreadPoolExecutor(READERS) as pool:
            for chunk, stored in zip(chunks, pool.map(self._load, chunks), strict=True):
                overlap = max(reached.end - chunk.start, 0) if chunk.run == reached.run else 0
                parts.append(stored.records[overlap:])
                reached = chunk
        return b"".join(parts)

    def _chunks(self) -> list[Chunk]:
        return covering(list_chunks(self._storage, self._job.job_id, READINGS))

    def _load(self, chunk: Chunk) -> _Stored:
        return codec.decode(self._storage.get(chunk.key(self._job.job_id, READINGS)), _Stored)

    def _adopt_grown(self) -> list[Chunk]:
        """A relay's is of no use: its packets were all kept, and are decoded again."""
        with suppress(FileNotFoundError):
            if self._job.source != "relay":
                records = self._storage.get(job_key(self._job.job_id, GROWN_JOURNAL))
                chunk, stored = Chunk(0, 0, len(records)), _Stored(records, Checkpoint(Tally.of(records)))
                self._storage.put(chunk.key(self._job.job_id, READINGS), codec.encode(stored))
                return [chunk]
        return []
