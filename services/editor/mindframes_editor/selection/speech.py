"""The pauses in a video's sound, for when there is no transcript to say where sentences end."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ffmpeg
import numpy as np
from numpy.typing import NDArray

from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.spans import START
from mindframes_shared.domain.timeline import Span
from mindframes_shared.media.probe import ffmpeg_input, main_audio, open_media
from mindframes_shared.runtime.cores import cores

RATE_HZ = 8000
LEVELS_HZ = 50
CHUNK_S = 300  # decoded by one process
CONTEXT_S = 10  # loud and quiet are judged within this much sound, since music and noise come and go
MIN_PAUSE_S = 0.2  # shorter silences are the stops inside words
QUIET_SHARE = 0.3  # of the way from the quiet level to the loud one, in dB
MIN_CONTRAST_DB = 6.0
SILENCE_DB = -70.0
MAX_UNBROKEN_S = 7.0  # under the longest lead-in, so that every moment finds a place to start


def speech_pauses(source: Path, duration_s: float) -> list[Span] | None:
    """None for a video with no sound."""
    with open_media(source) as container:
        audio = main_audio(container)
        if audio is None:
            return None
        track = audio.index
    with ThreadPoolExecutor(cores()) as pool:
        starts_s = range(0, int(duration_s) + 1, CHUNK_S)
        levels_db = np.concatenate(list(pool.map(lambda s: _levels_db(source, track, s), starts_s)))
    pauses = pauses_in(levels_db[: int(duration_s * LEVELS_HZ) + 1])
    inside = [Span(pause.start_s, min(pause.end_s, duration_s)) for pause in pauses]
    return [Span(0, 0), *inside, Span(duration_s, duration_s)]


def _levels_db(source: Path, track: int, start_s: int) -> NDArray[np.float32]:
    """One chunk's loudness, `LEVELS_HZ` times a second. Where the track holds nothing is silence."""
    seek = {"ss": start_s} if start_s else {}
    sound = ffmpeg_input(source, t=CHUNK_S, **seek)[str(track)]
    sound = sound.filter("aresample", RATE_HZ, first_pts=0, filter_size=8, **{"async": 1})
    try:
        raw, _ = sound.output("pipe:", format="f32le", ac=1).global_args("-nostdin").run(quiet=True)
    except ffmpeg.Error:
        raise InputError(f"The sound of {source.name} cannot be decoded; choose other edges.") from None
    decoded = np.frombuffer(raw, "<f4")[: CHUNK_S * RATE_HZ]
    samples = np.pad(decoded, (0, CHUNK_S * RATE_HZ - len(decoded))).reshape(-1, RATE_HZ // LEVELS_HZ)
    levels_db: NDArray[np.float32] = 10 * np.log10(samples.var(axis=1) + 10 ** (SILENCE_DB / 10))
    return levels_db


def pauses_in(levels_db: NDArray[np.float32]) -> list[Span]:
    """The quiet stretches and, where the sound never lets up, its quietest instants."""
    contexts = np.array_split(levels_db, max(1, len(levels_db) // (CONTEXT_S * LEVELS_HZ)))
    quiet = np.concatenate([context <= _quiet_below_db(context) for context in contexts])
    changes = np.flatnonzero(np.diff(quiet, prepend=False, append=False)).reshape(-1, 2)
    runs: list[list[int]] = changes[np.diff(changes)[:, 0] >= MIN_PAUSE_S * LEVELS_HZ].tolist()

    longest = int(MAX_UNBROKEN_S * LEVELS_HZ)
    dips = []
    bounds = [0, *(index for run in runs for index in run), len(levels_db)]
    for start, end in zip(bounds[::2], bounds[1::2], strict=True):
        while end - start > longest:
            window = levels_db[start + longest // 2 : start + longest]
            start += longest // 2 + 2 + int(np.convolve(window, np.ones(5), "valid").argmin())
            dips.append([start, start])
    return sorted((Span(start / LEVELS_HZ, end / LEVELS_HZ) for start, end in [*runs, *dips]), key=START)


def _quiet_below_db(levels_db: NDArray[np.float32]) -> float:
    floor_db, loud_db = np.percentile(levels_db, [3, 90])
    if loud_db - floor_db < MIN_CONTRAST_DB:
        return float("inf")  # silence or a steady hum: no word to cut through
    return float(floor_db + QUIET_SHARE * (loud_db - floor_db))
