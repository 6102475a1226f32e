"""Every kind of job by name, and the version of what makes its result."""

from typing import Any

from mindframes_shared.contracts import content, exports, learning, recordings, reels
from mindframes_shared.contracts.messages import Job

JOB_KINDS: dict[str, type[Job[Any]]] = {
    name: kind
    for module in (content, exports, learning, recordings, reels)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and issubclass(kind, Job)
}

FIRST_VERSION = "1"  # of every result that was stored without one
# Raise a kind's number when its result changes for the same inputs, through its code or its model.
# What is made from that result has its id among its inputs, and so follows.
_VERSIONS = {
    "ScoreViewing": 2,
    "ChooseMoments": 2,
}


def code_version(kind: str) -> int:
    return _VERSIONS.get(kind, int(FIRST_VERSION))


def version_of(kind: str) -> str:
    """It is part of a derived job's id, so that a result of older code is made again."""
    return str(code_version(kind))
