"""What was said in a video, and when."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

from mindframes_content import models
from mindframes_content.batches import batched
from mindframes_content.speech.cues import Heard, to_cues
from mindframes_content.speech.sound import EDGE_S, read_sound
from mindframes_content.speech.voice import WINDOW_S, Utterance, Window, to_windows, utterances
from mindframes_shared.contracts.versions import code_version
from mindframes_shared.domain.spans import merge, total_s
from mindframes_shared.domain.timeline import Cue, Span
from mindframes_shared.media.probe import probe
from mindframes_shared.runtime.cores import cores
from mindframes_shared.runtime.progress import Progress, ignore

MAX_BATCH_SIZE = 6
MAX_THREADS = 8


def transcribe(
    video: Path, spans: Sequence[Span] | None = None, *, progress: Progress = ignore
) -> tuple[Cue, ...]:
    """Whisper's cues, in video time, for the spans or the whole file. Silence and music give none.

    Each edge moves by up to a second to a pause, so the cues of touching spans can simply be joined.
    """
    models.require_extra()
    duration_s = probe(video).duration_s
    wanted = merge([Span(0, duration_s)] if spans is None else spans)
    threads = min(cores(), MAX_THREADS)
    heard: list[Heard] = []
    done = 0.0

    def voice() -> Iterator[Utterance]:
        for span in wanted:
            for sound in read_sound(video, span, duration_s):
                progress(done)
                yield from utterances(sound)

    batches = batched(to_windows(voice()), _batch_size(total_s(wanted), threads))
    for until_s, found in _transcribe_all(batches, threads):
        heard += found
        done = sum(max(min(span.end_s, until_s) - span.start_s, 0) for span in wanted) / total_s(wanted)
        progress(done)
    return to_cues(heard)


def around(spans: Iterable[Span]) -> list[Span]:
    """What to transcribe so that all of `spans` is heard, though an edge may move inwards to a pause."""
    return [Span(max(span.start_s - EDGE_S, 0), span.end_s + EDGE_S) for span in spans]


def speech_version() -> str:
    """For cache keys."""
    return models.fingerprint(str(code_version("Transcribe")), models.source("speech"))


def _batch_size(sound_s: float, threads: int) -> int:
    """Large batches decode faster, but every thread should get as many."""
    windows_each = max(sound_s / fmean(WINDOW_S) / threads, 1)
    return math.ceil(windows_each / math.ceil(windows_each / MAX_BATCH_SIZE))


def _transcribe_all(batches: Iterable[list[Window]], threads: int) -> Iterator[tuple[float, list[Heard]]]:
    """Each batch's end and words. A core takes a whole batch, so that none waits for another."""
    pending: deque[tuple[float, Future[list[Heard]]]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for batch in batches:
            from mindframes_content.speech.whisper import load_whisper

            pending.append(
                (batch[-1].utterances[-1].voice.end_s, pool.submit(load_whisper(threads).transcribe, batch))
            )
            if len(pending) > threads:
                end_s, heard = pending.popleft()
                yield end_s, heard.result()
        yield from ((end_s, heard.result()) for end_s, heard in pending)
    finally:
        pool.shutdown(cancel_futures=True)
