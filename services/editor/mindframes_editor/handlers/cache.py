"""Encoded pieces, kept in the store by source and range, so that changing one moment redoes only that one.

Any of them may go at any time. Redis knows when each was last used; if it forgets, they go in any order.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from redis.exceptions import RedisError

from mindframes_editor.cutting.pieces import piece_path, render_pieces
from mindframes_editor.cutting.video.stretches import Piece
from mindframes_shared.bus.subscriptions import Context
from mindframes_shared.contracts.reels import PIECES
from mindframes_shared.runtime.clock import now_s
from mindframes_shared.runtime.progress import Progress, share_of
from mindframes_shared.storage.keys import VIDEOS, video_key
from mindframes_shared.storage.store import ErasedError

# A piece used this lately may be about to be joined. Evicting it would only have it encoded again.
IN_USE_S = 600


@dataclass(frozen=True)
class PieceCache:
    """One video's pieces, as one job uses them."""

    context: Context
    job_id: str
    source_id: str

    def uncached(self, pieces: Sequence[Piece]) -> list[Piece]:
        """All of them are marked as used just now."""
        keys = [self._key(piece) for piece in pieces]
        with suppress(RedisError):
            self.context.wait_for(self.context.bus.note_use(PIECES, map(_digest, keys)))
        cached = self.context.storage.sizes(video_key(self.source_id, f"{PIECES}/")) if pieces else {}
        return [piece for piece, key in zip(pieces, keys, strict=True) if key not in cached]

    def fill(self, source: Path, pieces: Sequence[Piece], progress: Progress) -> None:
        """Encode and store those that are missing."""
        if not (missing := list(dict.fromkeys(self.uncached(pieces)))):
            return
        storage = self.context.storage
        try:
            with storage.workspace(self.job_id) as folder:
                _render(source, missing, folder, progress)
                for piece in missing:
                    storage.put_file(self._key(piece), piece_path(folder, piece))
        except ErasedError:  # which pieces were cut tells what held the viewer
            storage.delete(*map(self._key, missing))
            raise

    def collect(self, source: Path, pieces: Sequence[Piece], folder: Path, progress: Progress) -> None:
        """Put the pieces in a workspace, where eviction and others' erasure cannot reach them."""
        missing = []
        for piece in dict.fromkeys(pieces):
            progress(0.0)
            try:
                self.context.storage.fetch(self._key(piece), piece_path(folder, piece))
            except FileNotFoundError:
                missing.append(piece)
        if missing:
            _render(source, missing, folder, progress)

    def evict(self, spent: Sequence[Piece] = ()) -> None:
        """Bring the pieces of all videos within the limit. `spent` ones are no longer in use."""
        storage, bus = self.context.storage, self.context.bus
        sizes = {key: size for key, size in storage.sizes(f"{VIDEOS}/").items() if f"/{PIECES}/" in key}
        if (excess_bytes := sum(sizes.values()) - self.context.settings.piece_cache_mb * 10**6) <= 0:
            return
        with suppress(RedisError):  # the next reel will see to it
            used_s = self.context.wait_for(bus.last_used_s(PIECES, [_digest(key) for key in sizes]))
            spent_keys = set(map(self._key, spent))
            storage.delete(*to_evict(sizes, used_s, excess_bytes, spent_keys))

    def _key(self, piece: Piece) -> str:
        return video_key(self.source_id, piece_path(Path(PIECES), piece).as_posix())


def to_evict(sizes: dict[str, int], used_s: Sequence[float], excess_bytes: int, spent: set[str]) -> list[str]:
    """The least recently used, except those in use."""
    doomed = []
    for time_s, key in sorted(zip(used_s, sizes, strict=True)):
        if excess_bytes > 0 and (key in spent or time_s < now_s() - IN_USE_S):
            doomed.append(key)
            excess_bytes -= sizes[key]
    return doomed


def _render(source: Path, pieces: Sequence[Piece], folder: Path, progress: Progress) -> None:
    jobs = [(piece, share_of(progress, at, len(pieces))) for at, piece in enumerate(pieces)]
    render_pieces(source, jobs, folder, threads=1)


def _digest(key: str) -> str:
    """So that Redis keeps no id of an erased video."""
    return hashlib.sha256(key.encode()).hexdigest()[:24]
