"""Every kind of job by name, for reading one back from the catalog."""

from typing import Any

from mindframes_shared.contracts import content, exports, learning, recordings, reels
from mindframes_shared.contracts.messages import Job

JOB_KINDS: dict[str, type[Job[Any]]] = {
    name: kind
    for module in (content, exports, learning, recordings, reels)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and issubclass(kind, Job)
}
