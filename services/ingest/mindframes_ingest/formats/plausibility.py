"""What is implausible about a recording that could be read, as caveats or as a refusal."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from mindframes_ingest.formats.clock.placement import Run
from mindframes_ingest.formats.clock.rates import MUSE_RATES_HZ
from mindframes_ingest.formats.scale import MAKER_2014, Conversion, find_scale
from mindframes_ingest.formats.stored import FormatError
from mindframes_shared.domain.eeg.recording import Marker
from mindframes_shared.domain.times import format_time

# A recorder may run for a while before the headband connects, and after it has stopped.
MAX_MARKER_DISTANCE_S = 600
_RATE_TOLERANCE = 0.02
_RUNS_COMPARED = 8


def check_one_scale(samples_uv: NDArray[np.float32], runs: Sequence[Run]) -> None:
    """Files that were joined under one header may still differ. Only a converter's step is proof of that."""
    longest = sorted(runs, key=lambda run: run.first - run.stop)[:_RUNS_COMPARED] if len(runs) > 1 else []
    found = (find_scale(samples_uv[:, run.first : run.stop]) for run in longest)
    if len({(one.scale.step_uv, one.unit_uv) for one in found if one.is_raw and one.scale.step_uv != 1}) > 1:
        raise FormatError("joins recordings that do not share a scale; give one at a time")


def doubt_rate(runs: Sequence[Run], nominal_hz: float, conversion: Conversion) -> Iterator[str]:
    """Values that still move in the converter's steps were not resampled, and so name the true rate."""
    rate_hz = max(runs, key=lambda run: run.n_slots).rate_hz
    is_resampled = not conversion.is_raw or (conversion.scale is MAKER_2014 and nominal_hz == 500)
    possible_hz = MUSE_RATES_HZ if is_resampled else (conversion.scale.rate_hz,)
    muse_hz = min(possible_hz, key=lambda possible: abs(possible - rate_hz))
    if abs(rate_hz / muse_hz - 1) < _RATE_TOLERANCE:
        return
    found = f"The file's clock gives {rate_hz:.0f} samples a second, where the headband takes {muse_hz}"
    if abs(rate_hz - nominal_hz) < 0.02:
        yield f"{found}; it was read at that rate, which is right only if it was resampled."
    elif rate_hz < muse_hz or is_resampled:
        yield f"{found}; samples were lost or the clock is off, so frequencies may be out by as much."
    else:
        raise FormatError(
            f"has times that give {rate_hz:.0f} samples a second, from a headband that takes {muse_hz}, "
            "as when rows are repeated, two headbands share the table or the times are wrong; "
            "use the original file of one headband, or delete its time column"
        )


def doubt_order(runs: Sequence[Run], starts_s: Sequence[float]) -> Iterator[str]:
    if times := [
        format_time(start_s) for run, start_s in zip(runs, starts_s, strict=True) if run.is_set_back
    ]:
        more = f" and {len(times) - 1} more times" if len(times) > 1 else ""
        yield (
            f"The file's clock goes back at {times[0]}{more}, as when it is set or recordings are joined; "
            "the samples were kept in the file's order, with no gap there."
        )


def sort_out_markers(markers: Sequence[Marker], duration_s: float) -> tuple[tuple[Marker, ...], list[str]]:
    """Those that can belong to the recording, and a caveat on the others."""
    kept = tuple(m for m in markers if -MAX_MARKER_DISTANCE_S < m.time_s < duration_s + MAX_MARKER_DISTANCE_S)
    if len(kept) == len(markers):
        return kept, []
    return kept, [
        f"{len(markers) - len(kept)} of the {len(markers)} markers cannot be placed, and were left out: "
        "their times lie far outside the recording, as on another clock."
    ]
