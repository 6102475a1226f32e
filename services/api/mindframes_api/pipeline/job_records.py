"""A job as the catalog keeps it: whose it is, what it is called, and its message."""

import hashlib
from dataclasses import dataclass
from typing import Any

from mindframes_api.catalog.records import JobRecord, ViewingRecord
from mindframes_shared.contracts import codec
from mindframes_shared.contracts.kinds import JOB_KINDS, version_of
from mindframes_shared.contracts.messages import Job


@dataclass(frozen=True)
class Scope:
    """Whose a job is. It is deleted with any of these."""

    video_id: str | None = None
    viewer_id: str | None = None
    viewing_id: str | None = None
    parent_id: str | None = None
    pooled: bool = False

    @classmethod
    def of(cls, viewing: ViewingRecord, parent_id: str | None = None) -> "Scope":
        return cls(viewing.video_id, viewing.viewer_id, viewing.id, parent_id)

    @classmethod
    def beside(cls, other: JobRecord) -> "Scope":
        return cls(other.video_id, other.viewer_id, other.viewing_id, other.parent_id, other.pooled)

    @classmethod
    def under(cls, parent: JobRecord) -> "Scope":
        return cls(parent.video_id, parent.viewer_id, parent.viewing_id, parent.id, parent.pooled)


def message_of(record: JobRecord) -> Any:
    return codec.decode(record.message, JOB_KINDS[record.kind])


def digest_of(job: Job[Any], scope: Scope) -> str:
    """The same inputs, code and model give the same digest, so the work is done once."""
    return hashlib.sha256(codec.encode((job, scope, version_of(type(job).__name__)))).hexdigest()[:32]
