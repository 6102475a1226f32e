"""Simulated EEG with a planted response to events."""

from dataclasses import replace

import numpy as np

from mindframes_classifier.events.epochs import cut_epochs, label_markers
from mindframes_ingest.simulator import simulate_recording
from mindframes_shared.domain.eeg.recording import Marker


def planted(seed, height_uv=14, seconds=150):
    """A recording in which events marked 2 are followed by a wave at 0.3 s, and those marked 1 by nothing."""
    recording = simulate_recording([1.0] * seconds, seed=seed)
    samples_uv = recording.segments[0].samples_uv
    wave_uv = height_uv * np.exp(-0.5 * ((np.arange(256) / 256 - 0.3) / 0.04) ** 2)
    labels = np.random.default_rng(seed).random(seconds - 2) < 0.4
    for second in np.flatnonzero(labels) + 1:
        samples_uv[[0, 3], second * 256 : second * 256 + 256] += wave_uv
    return replace(
        recording,
        markers=tuple(Marker(second, str(1 + label)) for second, label in enumerate(labels.tolist(), 1)),
    )


def epochs_of(recording, **names):
    return cut_epochs(recording, label_markers(recording.markers), **names)
