"""The server's one clock. Every process follows Redis's, so the machines' own need not agree."""

import time

_offset_s: float | None = None  # from `time.monotonic`


def now_s() -> float:
    """Unix time. It is this machine's own until `follow` has been called, as `Bus.now_s` does."""
    return time.time() if _offset_s is None else time.monotonic() + _offset_s


def follow(reading_s: float, asked_s: float, answered_s: float) -> None:
    """Agree with a reading of the source that was taken between two times of `time.monotonic`.

    The clock moves only as far as the reading proves it wrong, so a slow reply cannot make it jitter.
    """
    global _offset_s
    so_far_s = time.time() - time.monotonic() if _offset_s is None else _offset_s
    _offset_s = min(max(so_far_s, reading_s - answered_s), reading_s - asked_s)
