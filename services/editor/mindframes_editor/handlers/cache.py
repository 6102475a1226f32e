"""Encoded pieces, kept by source and range so that changing one moment redoes only that one."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from mindframes_editor.cutting.pieces import piece_path, render_pieces
from mindframes_editor.cutting.video.stretches import Piece
from mindframes_shared.contracts.reels import PIECES
from mindframes_shared.runtime.progress import Progress, part
from mindframes_shared.storage.files import sync
from mindframes_shared.storage.store import Storage

# A piece used this lately may be about to be joined. Evicting it would only have it encoded again.
IN_USE_S = 600


def cache_folder(storage: Storage, source_id: str) -> Path:
    return storage.video(source_id) / PIECES


def uncached(storage: Storage, source_id: str, pieces: Sequence[Piece]) -> list[Piece]:
    """The others are marked as used just now."""
    missing = []
    for piece in pieces:
        try:
            os.utime(piece_path(cache_folder(storage, source_id), piece))
        except FileNotFoundError:
            missing.append(piece)
    return missing


def fill(storage: Storage, source_id: str, pieces: Sequence[Piece], progress: Progress) -> None:
    if missing := uncached(storage, source_id, pieces):
        folder, step = cache_folder(storage, source_id), 1 / len(missing)
        folder.mkdir(exist_ok=True)
        jobs = [(piece, part(progress, at * step, (at + 1) * step)) for at, piece in enumerate(missing)]
        render_pieces(storage.source(source_id), jobs, folder, threads=1)
        for piece in missing:
            sync(piece_path(folder, piece))


def evict(storage: Storage, limit_bytes: int, spent: Sequence[Path] = ()) -> None:
    """Remove the least recently used pieces until the rest fit. `spent` ones are no longer in use."""
    found = []
    for path in storage.root.glob(f"videos/*/{PIECES}/[!.]*"):
        with suppress(FileNotFoundError):
            stat = path.stat()
            found.append((stat.st_mtime, stat.st_size, path))
    excess_bytes, free_to_go = sum(size for _, size, _ in found) - limit_bytes, set(spent)
    for used_s, size, path in sorted(found):
        if excess_bytes > 0 and (path in free_to_go or used_s < time.time() - IN_USE_S):
            path.unlink(missing_ok=True)
            excess_bytes -= size
