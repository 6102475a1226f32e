"""Transcription against batched faster-whisper with word times: speed and word errors.

Whole processes, start-up included, with the model prepared and no result cached. Both run the same int8
whisper-base, greedily, behind Silero's voice detector; faster-whisper takes 8 windows a batch on all cores.
The lecture is synthesised by FFmpeg's Flite in three voices. The prompts are one real voice reading
telephone announcements, and are used where Debian's asterisk-core-sounds-en-g722 is installed (CC BY-SA
3.0). The room is simulated: an echo of 0.4 s, and white noise 15 dB below the speech.
"""

import gzip
import json
import re
import sys
import tempfile
import wave
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from bench.harness import MINDFRAMES, Run, table, timed
from mindframes_shared.runtime.cores import cores

RATE_HZ = 16_000
MINUTES = 8
PROMPTS = Path("/usr/share/asterisk/sounds/en_US_f_Allison")
PROMPTS_TEXT = Path("/usr/share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz")
LECTURE = """
Good morning, and welcome to the last lecture of the term. Today we follow a river from the mountains to the
sea. Most of its water fell as snow during the winter. When spring comes, the snow melts from the lower
slopes first. Small streams join one another, and each is a little wider than the one before. Fast water can
move stones that are heavier than a car. Over thousands of years it cuts a narrow valley into the rock.
Further down, the land is flat and the current slows. What happens to the sand and mud that it was carrying?
They settle on the inside of every bend, while the outer bank is worn away. That is why a river never stays
where the map says it is. Farmers have always valued these plains, because each flood leaves fresh soil
behind. Cities grew where the water was shallow enough to cross. Their engineers built walls to keep the
streets dry. Unfortunately, a wall only sends the problem to the next town. We measured this effect last
autumn with a group of students. They stood on a bridge, dropped oranges into the water, and timed them. The
method sounds silly, but it agreed with our expensive instruments. Near the coast, fresh water meets the
tide. Salt water is denser, so it slides underneath and travels a long way inland. Young fish shelter there
before they leave for the open ocean. If you remember one thing, remember that the whole system is
connected. Please read the chapter on groundwater before the examination, and bring your questions to my
office.
"""
_DIGITS = dict(enumerate(["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]))

Clip = tuple[np.ndarray, str]


def measure(minutes: float = MINUTES) -> str:
    from mindframes_content.exported import exported

    model = exported("speech")
    sounds = {"Lecture, synthesised": _joined(_lecture(), minutes)}
    if PROMPTS.exists() and PROMPTS_TEXT.exists():
        sounds["Prompts, a real voice"] = samples, text = _joined(_prompts(), minutes)
        sounds["Prompts, in a noisy room"] = _in_a_room(samples), text
    rows = []
    for name, (samples, text) in sounds.items():
        with tempfile.TemporaryDirectory() as folder:
            sound = _write_wav(Path(folder, "sound.wav"), samples)
            command = ["env", f"MINDFRAMES_CACHE_DIR={folder}", *MINDFRAMES, "analyze", sound, "--json"]
            ours, our_errors = _transcribed(command, text)
            peer, peer_errors = _transcribed([sys.executable, "-m", "bench.speech", model, sound], text)
        times = [f"{run.wall_s:.1f} s ({run.cpu_s:.1f} s)" for run in (ours, peer)]
        figures = [f"{peer.wall_s / ours.wall_s:.1f}x", f"{ours.peak_mb:.0f} / {peer.peak_mb:.0f} MB"]
        length = f"{len(samples) / RATE_HZ:.0f} s, {len(_words(text))} words"
        rows.append([name, length, *times, *figures, f"{our_errors:.1%} / {peer_errors:.1%}"])
    header = ("Speech", "Length", "MindFrames (CPU)", "faster-whisper (CPU)", "Speed-up", "Memory")
    return table((*header, "Word errors"), rows)


def word_error_rate(said: str, heard: str) -> float:
    """Words substituted, left out and put in, for each one said. Case and punctuation do not count."""
    reference, found = _words(said), np.array(_words(heard))
    steps = costs = np.arange(len(found) + 1)
    for word in reference:
        costs = np.concatenate([[costs[0] + 1], np.minimum(costs[1:] + 1, costs[:-1] + (found != word))])
        costs = np.minimum.accumulate(costs - steps) + steps
    return float(costs[-1] / len(reference))


def _words(text: str) -> list[str]:
    words = re.findall(r"[^\W\d]+|\d", text.lower().replace("'", ""))
    return [_DIGITS[int(word)] if word.isdecimal() else word for word in words]


def _transcribed(command: list[object], said: str) -> tuple[Run, float]:
    with tempfile.NamedTemporaryFile() as printed:
        run = timed(["sh", "-c", 'exec "$@" >"$0"', printed.name, *command])
        return run, word_error_rate(said, " ".join(cue["text"] for cue in json.load(printed)["transcript"]))


def _lecture() -> Iterator[Clip]:
    for voice in ("slt", "rms", "awb"):
        for sentence in re.split(r"(?<=[.?]) ", " ".join(LECTURE.split())):
            yield _decoded(f"flite=text='{sentence}':voice={voice}", "lavfi"), sentence


def _prompts() -> Iterator[Clip]:
    """Whole sentences whose text spells out all that is said."""
    listed = gzip.decompress(PROMPTS_TEXT.read_bytes()).decode()
    for name, text in re.findall(r"^([\w-]+): ([A-Z][^\d\[(*#\n]{40,250})$", listed, re.MULTILINE):
        if (path := PROMPTS / f"{name}.g722").exists():
            yield _decoded(str(path), "g722"), text


def _decoded(source: str, layout: str) -> np.ndarray:
    import ffmpeg

    sound = ffmpeg.input(source, format=layout).output("pipe:", format="f32le", ac=1, ar=RATE_HZ)
    return np.frombuffer(sound.global_args("-nostdin").run(quiet=True)[0], "<f4")


def _joined(clips: Iterable[Clip], minutes: float) -> Clip:
    chance = np.random.default_rng(0)
    parts, texts = [], []
    for samples, text in clips:
        parts += [samples, np.zeros(int(chance.uniform(0.1, 0.7) * RATE_HZ))]
        texts.append(text)
        if sum(map(len, parts)) > minutes * 60 * RATE_HZ:
            break
    return np.concatenate(parts), " ".join(texts)


def _in_a_room(samples: np.ndarray) -> np.ndarray:
    from scipy.signal import oaconvolve

    chance = np.random.default_rng(0)
    echo = 0.04 * chance.normal(size=int(0.4 * RATE_HZ)) * np.logspace(0, -3, int(0.4 * RATE_HZ))
    heard = oaconvolve(samples, [1, *echo])
    return heard + chance.normal(scale=heard.std() * 10 ** (-15 / 20), size=len(heard))


def _write_wav(path: Path, samples: np.ndarray) -> Path:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
        file.writeframes((samples / np.abs(samples).max() * 30_000).astype("<i2").tobytes())
    return path


def peer(model: str, sound: str) -> None:
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    whisper = BatchedInferencePipeline(WhisperModel(model, "cpu", compute_type="int8", cpu_threads=cores()))
    segments, _ = whisper.transcribe(sound, beam_size=1, batch_size=8, word_timestamps=True)
    print(json.dumps({"transcript": [{"text": segment.text} for segment in segments]}))


if __name__ == "__main__":
    peer(*sys.argv[1:])
