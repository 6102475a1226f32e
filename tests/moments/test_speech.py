import subprocess
import wave
from itertools import pairwise

import numpy as np
import pytest

from mindframes_editor.selection import speech
from mindframes_editor.selection.speech import MAX_UNBROKEN_S, pauses_in, speech_pauses
from mindframes_shared.media.probe import probe
from tests.support import DATA, needs_data


@pytest.mark.parametrize("noise", [0, 0.02])
def test_pauses_are_found_where_they_are_in_every_chunk(tmp_path, monkeypatch, noise):
    """A tone that stops for the last 0.5 s of every 3 s, and for 80 ms, as inside a word."""
    monkeypatch.setattr(speech, "CHUNK_S", 10)
    times_s = np.arange(16000 * 29) / 16000
    sounding = (times_s % 3 < 2.5) & (abs(times_s % 3 - 1) > 0.04)
    sound = 0.4 * np.sin(2 * np.pi * 300 * times_s) * sounding
    sound += np.random.default_rng(0).normal(0, noise, len(times_s))
    with wave.open(str(tmp_path / "talk.wav"), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes((sound * 32767).astype("<i2").tobytes())
    subprocess.run(["ffmpeg", "-v", "error", "-i", "talk.wav", "talk.m4a"], cwd=tmp_path, check=True)

    inner = speech_pauses(tmp_path / "talk.m4a", 29)[1:-1]
    found = [(pause.start_s, pause.end_s) for pause in inner]
    assert found == [pytest.approx((end_s - 0.5, end_s), abs=0.05) for end_s in range(3, 29, 3)]


def test_sound_that_never_pauses_is_cut_at_its_dips():
    levels_db = np.tile(np.repeat(np.float32([-10, -40]), [95, 5]), 30)
    times_s = [pause.start_s for pause in pauses_in(levels_db)]
    assert all(levels_db[round(time_s * speech.LEVELS_HZ)] == -40 for time_s in times_s)
    assert max(after - before for before, after in pairwise([0, *times_s, 60])) <= MAX_UNBROKEN_S


@needs_data
@pytest.mark.parametrize("name", ["moon-speech.mp3", "example.mp4", "perspective-video.mp4"])
def test_pauses_in_real_speech_are_quiet(name):
    source = DATA / "video" / name
    command = ["ffmpeg", "-v", "error", "-i", source, "-ac", "1", "-ar", "8000", "-f", "f32le", "-"]
    sound = np.frombuffer(subprocess.run(command, capture_output=True, check=True).stdout, "<f4")
    pauses = [pause for pause in speech_pauses(source, probe(source).duration_s) if pause.duration_s]
    quiet = np.concatenate([sound[int(pause.start_s * 8000) : int(pause.end_s * 8000)] for pause in pauses])
    assert len(pauses) >= 3
    assert quiet.std() < sound.std() / 2


@needs_data
def test_a_silent_film_can_be_cut_anywhere():
    assert speech_pauses(DATA / "video" / "bear-vp9-odd-dimensions.webm", 1) is None
