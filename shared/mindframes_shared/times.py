"""Times as people type and read them."""

import re

from mindframes_shared.errors import InputError

_CLOCK = re.compile(
    r"(?:(\d{1,6}):(?=[0-5]?\d:))?(?:(\d{1,6}):(?=[0-5]?\d(?:\.|$)))?(\d{1,9}(?:\.\d*)?|\.\d+)s?"
)


def parse_time_s(text: str) -> float:
    """Read `75.5`, `75.5s`, `1:15.5` or `0:01:15.5`."""
    match = _CLOCK.fullmatch(text.strip())
    if match is None:
        raise InputError(f"{text!r} is not a time; write seconds (75.5), m:ss (1:15.5) or h:mm:ss.")
    hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return hours * 3600 + minutes * 60 + seconds


def format_time(time_s: float) -> str:
    """To the nearest second, halves up, as on the page: `1:15`, or `1:01:15` from an hour on."""
    minutes, seconds = divmod(int(time_s + 0.5), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
