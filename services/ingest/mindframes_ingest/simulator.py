"""Simulated EEG for demos and tests: 1/f noise, with alpha waves and blinks that fall as interest rises.

The effect is far cleaner than in any person, so nothing measured on it says how well MindFrames works.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mindframes_shared.domain.eeg.recording import ELECTRODES, Recording, Segment

SOURCE = "simulator"
RATE_HZ = 256
# Each pair is for an interest of 0 and of 1.
ALPHA_RMS_UV = (9.0, 2.5)
BLINKS_PER_S = (0.4, 0.08)

# The reference is on the forehead, so both alpha and blinks are largest behind the ears.
_BACKGROUND_RMS_UV = np.array([9.0, 6.0, 6.0, 9.0], np.float32)[:, None]
_ALPHA_SHARE = np.array([1.0, 0.45, 0.45, 1.0], np.float32)[:, None]
_BLINK_PEAK_UV = np.array([-150.0, -50.0, -50.0, -150.0], np.float32)[:, None]
_BLINK_WIDTH_S = 0.06
_REFERENCE_SHARE = 0.3  # of each electrode's power, common to all four

# Noise is made in frames of 2 s that overlap by half. This window's squares sum to one, so power is even.
_FRAME_TIMES_S = np.arange(2 * RATE_HZ, dtype=np.float32) / RATE_HZ
_WINDOW = np.sin(np.pi / 2 * (_FRAME_TIMES_S + 0.5 / RATE_HZ))
_FREQUENCIES_HZ = np.fft.rfftfreq(2 * RATE_HZ, 1 / RATE_HZ)
_BATCH_S = 60  # stays in the processor's cache


def _unit_spectrum(power: NDArray[np.floating]) -> NDArray[np.float32]:
    """The spectrum of that shape for a signal whose mean square is 1."""
    power = np.where(_FREQUENCIES_HZ > 0, power, 0)
    return np.asarray(power / power.sum() * RATE_HZ**2, np.float32)


_BACKGROUND = _unit_spectrum(1 / (0.5 + _FREQUENCIES_HZ) ** 1.2)
_ALPHA = _unit_spectrum(np.exp(-0.5 * ((_FREQUENCIES_HZ - 10) / 0.9) ** 2))


class Simulator:
    """Makes one endless signal, any number of seconds at a time."""

    def __init__(self, seed: int = 0) -> None:
        self._noise, self._blinks = np.random.default_rng(seed).spawn(2)
        self._overlap_uv = self._frames_uv(np.array([0.5]))[0, :, RATE_HZ:]

    def advance(self, interest: Sequence[float]) -> NDArray[np.float32]:
        """`(n_electrodes, n_samples)` for the next seconds, given a level from 0 to 1 for each."""
        samples_uv = np.empty((len(ELECTRODES), len(interest), RATE_HZ), np.float32)
        for first in range(0, len(interest), _BATCH_S):
            frames_uv = self._frames_uv(np.asarray(interest[first : first + _BATCH_S], np.float64))
            seconds_uv = frames_uv[..., :RATE_HZ]
            seconds_uv[0] += self._overlap_uv
            seconds_uv[1:] += frames_uv[:-1, :, RATE_HZ:]
            self._overlap_uv = frames_uv[-1, :, RATE_HZ:]
            samples_uv[:, first : first + _BATCH_S] = seconds_uv.swapaxes(0, 1)
        return samples_uv.reshape(len(ELECTRODES), -1)

    def _frames_uv(self, interest: NDArray[np.float64]) -> NDArray[np.float32]:
        shape = (len(interest), len(ELECTRODES) + 1, 2 * len(_FREQUENCIES_HZ))
        noise = self._noise.standard_normal(shape, np.float32).view(np.complex64)
        noise = (1 - _REFERENCE_SHARE) ** 0.5 * noise[:, 1:] + _REFERENCE_SHARE**0.5 * noise[:, :1]
        alpha_uv = np.interp(interest, (0, 1), ALPHA_RMS_UV).astype(np.float32)[:, None, None] * _ALPHA_SHARE
        spectra = noise * np.sqrt(_BACKGROUND_RMS_UV**2 * _BACKGROUND + alpha_uv**2 * _ALPHA)
        frames_uv = (np.fft.irfft(spectra) * _WINDOW).astype(np.float32, copy=False)

        chance, delay = self._blinks.random((len(interest), 2)).T
        blinking = chance < np.interp(interest, (0, 1), BLINKS_PER_S)
        peaks_s = 0.25 + 0.6 * delay[blinking, None, None]
        frames_uv[blinking] += _BLINK_PEAK_UV * np.exp(
            -0.5 * ((_FRAME_TIMES_S - peaks_s) / _BLINK_WIDTH_S) ** 2
        )
        return frames_uv


def simulate_recording(interest: Sequence[float], *, seed: int = 0) -> Recording:
    """A recording with one second for each level of `interest`, from 0 (bored) to 1 (absorbed)."""
    segment = Segment(0.0, float(RATE_HZ), Simulator(seed).advance(interest))
    return Recording((segment,) if len(interest) else (), float(RATE_HZ), SOURCE, simulated=True)
