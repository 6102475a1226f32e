"""What each derived job makes of one simulated viewing. Run this to record it, after raising a version."""

import hashlib
import json
import sys
from pathlib import Path

import msgspec
import numpy as np

from mindframes_classifier.learning.labels import Feedback, Rating, label_viewings
from mindframes_classifier.learning.personal import train
from mindframes_classifier.scoring.score import score_viewing
from mindframes_content.models import DEFAULTS
from mindframes_content.tracks.heads import SHIPPED
from mindframes_dsp.extract import extract_features
from mindframes_editor.selection.select import select_moments
from mindframes_editor.selection.words import word_track
from mindframes_ingest.blocks import cut_blocks
from mindframes_shared.contracts.versions import code_version
from mindframes_shared.domain.choice import Choice
from mindframes_shared.domain.eeg.recording import Recording, Segment
from mindframes_shared.domain.playback import steady_playback
from mindframes_shared.domain.timeline import Content, Cue

RECORDED = Path(__file__).with_name("outputs.json")
DURATION_S, RATE_HZ = 600, 256
SENTENCES = [
    "Hello everyone, and thank you for coming.",
    "Today we ask why bread rises.",
    "Yeast turns sugar into gas, because it needs the energy.",
    "Gluten traps that gas in small bubbles.",
    "The key point is that time matters more than heat.",
    "Sorry, can you hear me at the back?",
    "Now let us turn to the oven.",
    "Steam keeps the crust soft for the first 10 minutes.",
    "For example, a covered pot gives a taller loaf.",
    "In summary, wait longer and bake hotter.",
]


def _recording():
    """Noise, with alpha that weakens every third half minute, and one of each common fault."""
    time_s = np.arange(DURATION_S * RATE_HZ) / RATE_HZ
    uv = np.random.RandomState(0).normal(0, 8, (4, len(time_s)))  # this generator's numbers never change
    uv += np.where(time_s // 30 % 3 == 1, 3, 12) * np.sin(2 * np.pi * 10 * time_s)
    uv += 5 * np.sin(2 * np.pi * 50 * time_s)
    uv[1:3] -= 200 * np.exp(-(((time_s % 17 - 3.5) / 0.08) ** 2))
    uv[0, 70 * RATE_HZ : 75 * RATE_HZ] = 0
    uv[:, 80 * RATE_HZ : 83 * RATE_HZ] *= 30
    uv[:, 90 * RATE_HZ : 90 * RATE_HZ + 12] = np.nan
    return Recording((Segment(0, RATE_HZ, uv.clip(-1000, 1000).astype(np.float32)),), RATE_HZ, "simulated")


def outputs():
    features = extract_features(cut_blocks(_recording()))
    scores = score_viewing(features, steady_playback(), duration_s=DURATION_S)
    cues = tuple(Cue(6 * at, 6 * at + 5, SENTENCES[at * at // 9 % 10]) for at in range(DURATION_S // 6))
    ratings = tuple(Rating(at_s, at_s + 30, 5 if at_s % 90 == 30 else 1) for at_s in range(0, DURATION_S, 30))
    model = train(label_viewings([Feedback("a", "b", features, steady_playback(), DURATION_S, ratings)]))
    learnt = score_viewing(features, steady_playback(), duration_s=DURATION_S, model=model)
    chosen = (
        select_moments(Choice(by=by), DURATION_S, scores, content=Content(transcript=cues)).moments
        for by in ("auto", "interest", "words")
    )
    heads = {path.stem: _digest(path) for path in SHIPPED.glob("*.npz")}
    made = {
        "ExtractFeatures": {
            name: np.nan_to_num(features[name]).reshape(10, -1).mean(1, float).tolist()
            for name in features.dtype.names
        },
        "ScoreViewing": {"trust": scores.trust, "scores": [one.score for one in scores.intervals]},
        "TrainModel": {"columns": len(model.columns), "scores": [one.score for one in learnt.intervals]},
        "RankWords": word_track(cues, DURATION_S)[::6],
        "ChooseMoments": [[(one.start_s, one.end_s, one.score) for one in moments] for moments in chosen],
        # The pretrained networks differ from processor to processor, so these go by which weights are used.
        "AnalyzeVideo": [DEFAULTS["picture"], DEFAULTS["resnet"], heads],
        "CaptionReel": [DEFAULTS, heads],
        "ExplainMoment": [DEFAULTS["picture"], DEFAULTS["text"], heads],
        "Transcribe": DEFAULTS["speech"],
    }
    return msgspec.json.decode(msgspec.json.encode(made, enc_hook=float))


def _digest(head):
    with np.load(head) as file:
        return hashlib.sha256(b"".join(file[name].tobytes() for name in sorted(file))).hexdigest()[:8]


def is_same(a, b):
    """But for rounding, which differs between processors and between versions of the libraries."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(is_same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(is_same, a, b))
    return np.isclose(a, b, rtol=1e-3, atol=2e-3) if isinstance(a, float) and isinstance(b, float) else a == b


def recorded():
    """By kind, the version and what it made."""
    return json.loads(RECORDED.read_text())


if __name__ == "__main__":
    known = recorded()
    for kind, output in outputs().items():
        if kind not in known or known[kind]["version"] < code_version(kind):
            rounded = json.loads(json.dumps(output), parse_float=lambda text: float(f"{float(text):.5g}"))
            known[kind] = {"version": code_version(kind), "output": rounded}
        elif not is_same(output, known[kind]["output"]):
            sys.exit(f"{kind} gives another result; raise its version first.")
    lines = (f"{json.dumps(kind)}: {json.dumps(one, sort_keys=True)}" for kind, one in known.items())
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
