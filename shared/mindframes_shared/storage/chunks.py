"""A growing stream of bytes, kept as objects that are each written once.

A chunk is named by its run and the offsets that it covers. Whoever writes those bytes writes the same ones,
so writers need no lock: chunks may overlap, and a large one may replace many small ones at any time.
"""

from collections.abc import Iterable
from typing import NamedTuple

from mindframes_shared.storage.keys import job_key
from mindframes_shared.storage.store import Storage


class Chunk(NamedTuple):
    run: int
    start: int
    end: int

    def key(self, job_id: str, name: str) -> str:
        return job_key(job_id, f"{name}/{self.run:04}-{self.start:011}-{self.end:011}")


def list_chunks(storage: Storage, job_id: str, name: str) -> list[Chunk]:
    found = storage.sizes(job_key(job_id, f"{name}/"))
    return [Chunk(*map(int, key.rpartition("/")[2].split("-"))) for key in found]


def covering(chunks: Iterable[Chunk]) -> list[Chunk]:
    """In order, without those that lie within another."""
    kept: list[Chunk] = []
    for chunk in sorted(chunks, key=lambda chunk: (chunk.run, chunk.start, -chunk.end)):
        if not kept or (chunk.run, chunk.end) > (kept[-1].run, kept[-1].end):
            kept.append(chunk)
    return kept
