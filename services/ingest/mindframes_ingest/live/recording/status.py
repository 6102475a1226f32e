"""How a live source is doing, for the person who wears the headband."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mindframes_ingest.live.sources.readings import State

TRACE_S = 2
TRACE_STEP = 4  # samples averaged into each point
HIGH_LOSS = 0.01
LOW_BATTERY_PERCENT = 15


@dataclass(frozen=True)
class Status:
    state: State
    detail: str
    source: str
    simulated: bool
    battery_percent: float | None
    received_s: float
    loss_fraction: float  # by the counter, while the link was up; OSC and LSL have none
    trace_uv: NDArray[np.float32]  # (n_electrodes, n_points): the last TRACE_S, NaN where there is nothing

    @property
    def advice(self) -> list[str]:
        advice = []
        if self.loss_fraction >= HIGH_LOSS:
            advice.append(
                f"{self.loss_fraction:.1%} of the samples were lost; move closer to the computer, "
                "or try a USB Bluetooth dongle."
            )
        if self.battery_percent is not None and self.battery_percent < LOW_BATTERY_PERCENT:
            advice.append(f"The battery is at {self.battery_percent:.0f}%; charge it before a long video.")
        return advice
