"""faster-whisper on a batch of windows, and a second try at those where it loops or skips."""

import threading
from collections.abc import Sequence
from functools import cache
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from ctranslate2 import StorageView
from faster_whisper import BatchedInferencePipeline, WhisperModel

from mindframes_content import models
from mindframes_content.exported import SOUND_ENCODER, exported, one_core_session
from mindframes_content.speech.cues import Heard
from mindframes_content.speech.sound import RATE_HZ
from mindframes_content.speech.voice import WINDOW_S, Window
from mindframes_content.tracks.heads import Floats
from mindframes_shared.domain.timeline import Word

MAX_TOKENS = 224
SLOT_S = WINDOW_S[1]  # the library takes a batch as clips of one sound, so each window gets a slot in that
SKIPPED_S = 3  # of voice without a word beginning
SHORTEST_RETRY_S = 8
# Two signs of no speech: Whisper's token for it, and a language that it cannot name. With neither, a
# window must reach the first mean log probability; with one, the second; with both, it is dropped.
NO_SPEECH = 0.6
KNOWN_LANGUAGE = 0.5
LOWEST_LOG_PROBABILITY = (-1.0, -0.6, 0.0)
CLEAR_LANGUAGE = 0.8
CLEAR_LOG_PROBABILITY = -0.3


class Whisper(WhisperModel):  # type: ignore[misc]
    def __init__(self, threads: int) -> None:
        folder = exported("speech")
        # Only when asked: CTranslate2 needs CUDA libraries of its own version, which torch's may not be.
        device = "cuda" if (models.settings().device or "").startswith("cuda") else "cpu"
        super().__init__(str(folder), device, compute_type="auto", cpu_threads=1, num_workers=threads)
        self.encoder = one_core_session(folder / SOUND_ENCODER) if device == "cpu" else None
        self.batch = threading.local()

    def transcribe(self, windows: Sequence[Window]) -> list[Heard]:
        """In order. Each window is taken in the language that Whisper hears in it."""
        self.batch.encoded = {}
        languages = [self._language(window) for window in windows]
        written = [
            segments
            for language, run in groupby(zip(windows, languages, strict=True), lambda pair: pair[1][0])
            for segments in self._write([window for window, _ in run], language)
        ]
        heard = []
        for window, segments, (_, certainty) in zip(windows, written, languages, strict=True):
            words, scores = self._words(segments), segments[0]  # each segment has the window's scores
            n_warnings = (scores.no_speech_prob > NO_SPEECH) + (certainty < KNOWN_LANGUAGE)
            is_speech = scores.avg_logprob > LOWEST_LOG_PROBABILITY[n_warnings]
            is_clear = (
                not n_warnings and certainty > CLEAR_LANGUAGE and scores.avg_logprob > CLEAR_LOG_PROBABILITY
            )
            found = Heard(window.place(words), is_clear)
            can_halve = window.duration_s > SHORTEST_RETRY_S and len(window.utterances) > 1
            if can_halve and (not is_speech or found.loops or _skips(words, window)):
                heard += self.transcribe(window.split(window.duration_s / 3, window.duration_s * 2 / 3))
            elif is_speech:
                heard.append(found)
        return heard

    def encode(self, features: Floats) -> Any:
        """With ONNX Runtime, which takes half the time on a CPU, and once for both language and words."""
        if self.encoder is None:
            return super().encode(features)
        encoded: dict[bytes, Floats] = self.batch.encoded
        rows = []
        for one in features.reshape(-1, 1, *features.shape[-2:]):
            if (key := one.tobytes()) not in encoded:
                encoded[key] = self.encoder.run(None, {"spectrogram": one})[0]
            rows.append(encoded[key])
        return StorageView.from_array(np.concatenate(rows))

    def _language(self, window: Window) -> tuple[str, float]:
        if not self.model.is_multilingual:
            return "en", 1.0
        language, certainty, _ = self.detect_language(
            features=self.feature_extractor(window.samples)[..., :-1]
        )
        return language, certainty

    def _write(self, windows: Sequence[Window], language: str) -> list[list[Any]]:
        """Each window's segments."""
        audio = np.zeros((len(windows), SLOT_S * RATE_HZ), np.float32)
        clips = []
        for at, samples in enumerate(window.samples for window in windows):
            audio[at, : len(samples)] = samples
            # The library rounds down to a sample.
            clips.append({"start": at * SLOT_S, "end": at * SLOT_S + (len(samples) + 0.5) / RATE_HZ})
        # It would also bar brackets, colons and `*`. Barred from "[music]", Whisper makes up speech.
        barred = [self.hf_tokenizer.token_to_id("<|notimestamps|>")]
        segments, _ = BatchedInferencePipeline(self).transcribe(
            audio.ravel(),
            language,
            clip_timestamps=clips,
            beam_size=1,
            temperature=0,
            max_new_tokens=MAX_TOKENS,
            suppress_tokens=barred,
            word_timestamps=True,
        )
        return [list(run) for _, run in groupby(segments, lambda segment: segment.seek)]

    def _words(self, segments: list[Any]) -> list[Word]:
        """In the window's own time."""
        start_s = segments[0].seek / self.frames_per_second
        return [
            Word(one.start - start_s, one.end - start_s, one.word) for part in segments for one in part.words
        ]


@cache
def load_whisper(threads: int) -> Whisper:
    return Whisper(threads)


def _skips(words: Sequence[Word], window: Window) -> bool:
    starts_s = [0, *(word.start_s for word in words), window.duration_s]
    return max(after - before for before, after in pairwise(starts_s)) > SKIPPED_S
