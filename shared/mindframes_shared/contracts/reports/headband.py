"""What whoever follows a live viewing is told about its headband."""

from typing import Literal

from typing_extensions import TypedDict  # pydantic cannot read the standard one before Python 3.12

Grade = Literal["good", "fair", "poor", "none"]


class StatusEvent(TypedDict):
    """The data of a `status` event: how the link is doing."""

    state: Literal["searching", "connecting", "connected", "streaming", "lost", "ended"]
    detail: str
    source: str
    simulated: bool
    battery_percent: float | None
    received_s: float
    loss_fraction: float
    trace_uv: list[list[float | None]]  # the last 2 s of each electrode
    advice: list[str]
    origin_unix_s: float | None


class SignalEvent(TypedDict):
    """The data of a `signal` event: one second of EEG."""

    time_s: float
    contact: dict[str, Grade]  # by electrode
    band_power_uv2: dict[str, list[float]]  # by band, for each electrode
