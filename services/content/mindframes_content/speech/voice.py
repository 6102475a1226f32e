"""Where someone speaks, by Silero's voice detector, and those stretches packed into windows for Whisper."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise

import numpy as np

from mindframes_content.speech.sound import RATE_HZ, Sound
from mindframes_content.tracks.heads import Floats
from mindframes_shared.domain.timeline import Span, Word

THRESHOLD = 0.35  # the detector's probability of speech; at its usual 0.5, it misses a word after music
SHORTEST_PAUSE_MS = 160
SHORTEST_VOICE_MS = 150
MARGIN_S = 0.3  # of sound on each side of the voice, for soft beginnings and endings
LAG_S = 0.15  # how late the detector may hear a voice begin, after a long pause
EARLY_S = 0.1  # how early Whisper puts a word
SNAP_S = 0.5  # the furthest that a word is stretched to the edge of the voice
LONGEST_S = 6  # of an utterance, so that windows can be filled
WINDOW_S = (24, 30)  # shortest and longest


@dataclass(frozen=True)
class Utterance:
    voice: Span
    sound: Sound  # with the margins


@dataclass(frozen=True)
class Window:
    """Utterances end to end, without the silence and music between them."""

    utterances: Sequence[Utterance]

    @property
    def samples(self) -> Floats:
        return np.concatenate([one.sound.samples for one in self.utterances])

    @property
    def duration_s(self) -> float:
        return sum(one.sound.duration_s for one in self.utterances)

    def split(self, earliest_s: float, latest_s: float) -> tuple["Window", "Window"]:
        """At the longest pause within those times, or as near to them as there is one."""
        ends_s = list(accumulate(one.sound.duration_s for one in self.utterances))

        def merit(at: int) -> tuple[bool, float, float]:
            pause_s = self.utterances[at].voice.start_s - self.utterances[at - 1].voice.end_s
            return ends_s[at - 1] <= latest_s, -max(earliest_s - ends_s[at - 1], 0), min(pause_s, 1)

        at = max(reversed(range(1, len(self.utterances))), key=merit)
        return Window(self.utterances[:at]), Window(self.utterances[at:])

    def place(self, words: Sequence[Word]) -> list[Word]:
        """From the window's time to the video's, with the detector's edges around each pause.

        Whisper's times run early, and a word after a pause takes that in, so a word lies where its end does.
        """
        starts_s = accumulate((one.sound.duration_s for one in self.utterances), initial=0.0)
        shifts_s = [one.sound.start_s - next(starts_s) for one in self.utterances]
        voices_s = [
            one.voice.start_s - shift_s for one, shift_s in zip(self.utterances, shifts_s, strict=True)
        ]
        placed = []
        for at, run in groupby(words, lambda word: max(bisect_right(voices_s, word.end_s) - 1, 0)):
            said, voice = list(run), self.utterances[at].voice
            edges_s = np.add([(word.start_s, word.end_s) for word in said], shifts_s[at] + EARLY_S).ravel()
            if voice.end_s - edges_s[-1] < SNAP_S:
                edges_s[-1] = voice.end_s
            if edges_s[0] - voice.start_s < SNAP_S:
                edges_s[0] = voice.start_s
            pairs_s = edges_s.clip(voice.start_s, voice.end_s).round(2).reshape(-1, 2).tolist()
            placed += [Word(pair[0], pair[1], word.text) for pair, word in zip(pairs_s, said, strict=True)]
        return placed


def utterances(sound: Sound) -> Iterator[Utterance]:
    from faster_whisper.vad import VadOptions, get_speech_timestamps

    options = VadOptions(
        threshold=THRESHOLD,
        min_silence_duration_ms=SHORTEST_PAUSE_MS,
        min_speech_duration_ms=SHORTEST_VOICE_MS,
        speech_pad_ms=0,
    )
    utterances: list[Span] = []
    for found in get_speech_timestamps(sound.samples, options):
        start_s, end_s = (sound.start_s + found[edge] / RATE_HZ for edge in ("start", "end"))
        pause_s = start_s - (utterances[-1].end_s if utterances else sound.start_s)
        utterances += _in_short_parts(Span(start_s - min(LAG_S, pause_s / 4), end_s), sound)
    middles_s = [(before.end_s + after.start_s) / 2 for before, after in pairwise(utterances)]
    for voice, (first_s, last_s) in zip(
        utterances, pairwise([sound.start_s, *middles_s, sound.end_s]), strict=False
    ):
        with_margins = sound.between(
            max(voice.start_s - MARGIN_S, first_s), min(voice.end_s + MARGIN_S, last_s)
        )
        yield Utterance(voice, with_margins)


def to_windows(spoken: Iterable[Utterance]) -> Iterator[Window]:
    """Whisper ends each window as if with a sentence, so it had better end where one does."""
    window = Window(())
    for utterance in spoken:
        window = Window((*window.utterances, utterance))
        if window.duration_s > WINDOW_S[1]:
            full, window = window.split(*WINDOW_S)
            yield full
    if window.utterances:
        yield window


def _in_short_parts(voice: Span, sound: Sound) -> list[Span]:
    if voice.duration_s <= LONGEST_S:
        return [voice]
    cut_s = sound.quietest_s(voice.start_s + voice.duration_s / 4, voice.end_s - voice.duration_s / 4)
    halves = Span(voice.start_s, cut_s), Span(cut_s, voice.end_s)
    return [part for half in halves for part in _in_short_parts(half, sound)]
