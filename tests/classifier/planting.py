"""Known effects and decoy artefacts, planted in real or simulated EEG."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from hypothesis import strategies as st
from scipy.signal import butter, resample_poly, sosfiltfilt
from scipy.stats import spearmanr

from mindframes_classifier.scoring.score import score_viewing
from mindframes_dsp.extract import extract_features
from mindframes_ingest.blocks import cut_blocks
from mindframes_ingest.formats.read import read_recording
from mindframes_ingest.simulator import simulate_recording
from mindframes_shared.domain.eeg.recording import Recording, Segment
from mindframes_shared.domain.playback import steady_playback
from mindframes_shared.domain.timeline import PlaybackEvent
from tests.support import DATA

INTERVAL_S = 20
ALL, EARS, FOREHEAD = [0, 1, 2, 3], [0, 3], [1, 2]

events = st.builds(
    PlaybackEvent,
    st.integers(-5, 50),
    st.sampled_from(["play", "pause", "seek", "speed", "mark"]),
    st.integers(0, 100),
    st.sampled_from([None, 0.5, 2]),
)


@dataclass(frozen=True)
class Eeg:
    samples_uv: np.ndarray
    rate: int

    @property
    def n_intervals(self):
        return self.samples_uv.shape[1] // (INTERVAL_S * self.rate)

    @property
    def times_s(self):
        return np.arange(self.samples_uv.shape[1]) / self.rate

    def during(self, intervals, samples_uv, electrodes=ALL):
        """With these samples in place of its own, in those intervals."""
        where = np.isin(self.times_s // INTERVAL_S, list(intervals)) & np.isin(ALL, electrodes)[:, None]
        return replace(self, samples_uv=np.where(where, samples_uv, self.samples_uv))

    def band(self, low_hz, high_hz, samples_uv=None):
        sections = butter(4, [low_hz, high_hz], "bandpass", fs=self.rate, output="sos")
        return sosfiltfilt(sections, self.samples_uv if samples_uv is None else samples_uv)

    def noise(self, rms_uv, band_hz=None):
        noise = np.random.default_rng(1).normal(size=self.samples_uv.shape)
        noise = self.band(*band_hz, noise) if band_hz else noise
        return rms_uv * noise / noise.std()

    def attentive(self, intervals):
        """Alpha at half its amplitude."""
        return self.during(intervals, self.samples_uv - 0.5 * self.band(8, 13))

    def drifting(self, course):
        """Alpha from its full amplitude to half, as `course` of the share of time goes from 0 to 1."""
        fall = 0.5 * course(self.times_s / self.times_s[-1])
        return replace(self, samples_uv=self.samples_uv - fall * self.band(8, 13))

    def shuffled(self, seed):
        """Its seconds in a random order."""
        seconds_uv = self.samples_uv.reshape(len(ALL), -1, self.rate)
        order = np.random.default_rng(seed).permutation(seconds_uv.shape[1])
        return replace(self, samples_uv=seconds_uv[:, order].reshape(len(ALL), -1))

    def part(self, first, n_intervals):
        size = INTERVAL_S * self.rate
        return replace(self, samples_uv=self.samples_uv[:, first * size : (first + n_intervals) * size])

    def coloured(self, colour, sharing, rms_uv, seed=0):
        """Samples of noise; the names are keys of COLOURS and of SHARING."""
        random, n_samples = np.random.default_rng(seed), self.samples_uv.shape[1]
        gains = COLOURS[colour](np.maximum(np.fft.rfftfreq(n_samples, 1 / self.rate), 0.5))
        sources = np.fft.irfft(np.fft.rfft(random.normal(size=(5, n_samples))) * gains, n_samples)
        return SHARING[sharing](
            self, rms_uv * sources[:4] / sources.std(), rms_uv * sources[4] / sources.std()
        )

    def resampled(self, rate):
        return Eeg(resample_poly(self.samples_uv, rate, self.rate, axis=1), rate)

    def losing(self, share):
        """Packets of 12 samples, lost at random."""
        n_samples = self.samples_uv.shape[1]
        lost = np.repeat(np.random.default_rng(2).random(n_samples // 12 + 1) < share, 12)[:n_samples]
        return replace(self, samples_uv=np.where(lost, np.nan, self.samples_uv))

    def recording(self):
        return Recording((Segment(0.0, self.rate, self.samples_uv.astype(np.float32)),), self.rate, "test")

    def features(self):
        return extract_features(cut_blocks(self.recording()))

    def scores(self, **options):
        return score_viewing(self.features(), steady_playback(), duration_s=None, **options)

    def intervals(self, **options):
        return self.scores(**options).intervals


def wave(eeg, frequency_hz):
    return np.sin(2 * np.pi * frequency_hz * eeg.times_s)


# Amplitude by frequency.
COLOURS = {
    "white": np.ones_like,
    "pink": lambda hz: hz**-0.5,
    "brown": lambda hz: 1 / hz,
    "blue": np.sqrt,
    "1 to 30 Hz": lambda hz: (hz >= 1) & (hz <= 30),
    "15 to 45 Hz": lambda hz: (hz >= 15) & (hz <= 45),
}
# From each electrode's own noise and a common one.
SHARING = {
    "unshared": lambda eeg, own, common: own,
    "half shared": lambda eeg, own, common: 0.7 * (own + common),
    "mostly shared": lambda eeg, own, common: 0.3 * own + common,
    "unequal gains": lambda eeg, own, common: 0.7 * (own + common) * np.c_[[1.3, 0.6, 0.7, 1.2]],
    "with hum": lambda eeg, own, common: own + 60 * wave(eeg, 50),
    "swelling": lambda eeg, own, common: (own + 0.5 * common) * (1 + 0.5 * wave(eeg, 0.07)),
}
DRIFTS = {
    "rising": lambda share: share,
    "falling": lambda share: 1 - share,
    "settling": lambda share: np.exp(-6 * share),
}

# What a stretch of EEG becomes. None of these may be a highlight.
DECOYS = {
    "clenched jaw": lambda eeg: eeg.samples_uv + eeg.noise(40, (20, 100)),
    "gentle chewing": lambda eeg: (
        eeg.samples_uv + eeg.noise(35, (20, 100)) * (wave(eeg, 1.3) > 0) * np.array([[1], [0.2], [0.2], [1]])
    ),
    "walking": lambda eeg: eeg.samples_uv + eeg.noise(250, (0.5, 3)),
    "swaying": lambda eeg: eeg.samples_uv + 300 * wave(eeg, 0.6),
    "flat": lambda eeg: 0 * eeg.samples_uv + 12,
    "railed": lambda eeg: 1000 * np.sign(wave(eeg, 0.05)),
    "lost": lambda eeg: np.nan,
    "off, hissing": lambda eeg: eeg.noise(3),
    "off, humming": lambda eeg: eeg.noise(2) + 400 * wave(eeg, 50),
    "off, clipping": lambda eeg: np.clip(eeg.noise(2) + 850 * wave(eeg, 50), -725, 725),
    "off, wandering": lambda eeg: np.clip(eeg.noise(500, (0.5, 45)), -1000, 1000),
    "lifted": lambda eeg: 0.25 * eeg.samples_uv,
}


@cache
def real(pattern):
    """These recordings of `data/eeg` end to end, in whole intervals."""
    pieces = []
    for path in sorted((DATA / "eeg").glob(pattern)):
        recording = read_recording(path)
        samples_uv = np.concatenate([segment.samples_uv for segment in recording.segments], axis=1)
        pieces.append(np.nan_to_num(samples_uv - np.nanmean(samples_uv, axis=1, keepdims=True)))
    eeg = Eeg(np.concatenate(pieces, axis=1), round(recording.sample_rate_hz))
    return replace(eeg, samples_uv=eeg.samples_uv[:, : eeg.n_intervals * INTERVAL_S * eeg.rate])


def simulated(interest, seed=0):
    """With a level of interest for each interval."""
    (segment,) = simulate_recording(np.repeat(interest, INTERVAL_S).tolist(), seed=seed).segments
    return Eeg(segment.samples_uv, round(segment.sample_rate_hz))


def rho_with_time(intervals):
    return spearmanr([(one.start_s, one.score) for one in intervals if one.score is not None]).statistic


def ranks(intervals):
    """Indices from the best score down; intervals without a score come last."""
    return sorted(range(len(intervals)), key=lambda index: -(intervals[index].score or 0))
