"""The times that a live recording accepts, from a relay or a player."""

from mindframes_api.catalog.records import JobRecord
from mindframes_shared.domain.limits import MAX_RECORDING_S
from mindframes_shared.domain.timeline import Span

# An event or a packet may be stamped a little before its recording was asked for.
EARLY_S = 3600


def plausible_times(recording: JobRecord) -> Span:
    """In Unix seconds. A time outside it comes from a wrong clock, or is in another unit."""
    return Span(recording.created_at - EARLY_S, recording.created_at - EARLY_S + MAX_RECORDING_S)
