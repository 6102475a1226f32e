"""HDR to SDR, as a lookup table: ffmpeg's own tone mapping needs `zscale`, which many builds lack."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mindframes_editor.cutting.video.picture import PQ

STEPS = 33
SDR_WHITE_NITS = 203  # ITU-R BT.2408
KNEE = 0.6  # of SDR white; darker light is left as it is
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


def write_table(transfer: int, path: Path) -> Path:
    """A .cube file from BT.2020 RGB, with the PQ or HLG `transfer`, to BT.709 RGB."""
    signal = np.indices((STEPS,) * 3).reshape(3, -1)[::-1].T / (STEPS - 1)  # red changes fastest
    nits = _pq_nits(signal) if transfer == PQ else _hlg_nits(signal)
    light = np.maximum(nits @ BT2020_TO_BT709.T / SDR_WHITE_NITS, 0)
    # Scaling all three channels by the brightest keeps the hue while highlights roll off towards 1.
    peak = np.maximum(light.max(axis=1, keepdims=True), KNEE)
    rolled = KNEE + (1 - KNEE) * (peak - KNEE) / (peak - KNEE + 1 - KNEE)
    np.savetxt(path, (light * rolled / peak) ** (1 / 2.4), "%.4f", header=f"LUT_3D_SIZE {STEPS}", comments="")
    return path


def _pq_nits(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    """ITU-R BT.2100, table 4."""
    power = signal ** (1 / 78.84375)
    return 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (
        1 / 0.1593017578125
    )


def _hlg_nits(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    """ITU-R BT.2100, table 5, on a display of 1,000 nits."""
    scene = np.where(
        signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    )
    luminance: NDArray[np.float64] = scene @ [0.2627, 0.6780, 0.0593]
    return 1000 * luminance[:, None] ** 0.2 * scene
