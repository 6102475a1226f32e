"""The catalog's rows. Each field is a column of the class's table."""

import time
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from mindframes_shared.domain.balance import Favours


@dataclass(frozen=True, kw_only=True)
class Record:
    TABLE: ClassVar[str]

    id: str
    seq: int | None = None  # the order of idempotency, given by the catalog
    created_at: float = field(default_factory=time.time)


@dataclass(frozen=True, kw_only=True)
class ViewerRecord(Record):
    TABLE = "viewers"

    name: str
    shares_data: bool = False
    token_hash: str | None = None
    model_id: str | None = None
    favours: Favours = None
    comparison_id: str | None = None  # the job behind `favours`


@dataclass(frozen=True, kw_only=True)
class VideoRecord(Record):
    TABLE = "videos"

    title: str
    duration_s: float
    filename: str = ""
    size_bytes: int = 0
    media_type: str = ""
    has_video: bool = True
    playable: bool = True
    youtube_id: str | None = None
    uploader_id: str | None = None  # None: the owner
    transcript_id: str | None = None

    @property
    def source_id(self) -> str | None:
        """What workers call its file; None for a link."""
        return None if self.youtube_id else self.id

    @property
    def link(self) -> str:
        return f"https://www.youtube.com/watch?v={self.youtube_id}" if self.youtube_id else ""


@dataclass(frozen=True, kw_only=True)
class ViewingRecord(Record):
    TABLE = "viewings"

    video_id: str
    viewer_id: str
    interval_s: float


@dataclass(frozen=True, kw_only=True)
class EditRecord(Record):
    TABLE = "edits"

    viewing_id: str
    action: Literal["keep", "drop", "trim", "add"]
    start_s: float
    end_s: float
    was_start_s: float  # the moment before a trim; otherwise the same as `start_s`
    was_end_s: float
    note: str | None


@dataclass(frozen=True, kw_only=True)
class JobRecord(Record):
    TABLE = "jobs"

    kind: str
    message: bytes
    video_id: str | None = None
    viewer_id: str | None = None
    viewing_id: str | None = None
    parent_id: str | None = None
    pooled: bool = False
    status: Literal["queued", "done", "failed"] = "queued"
    error: str | None = None
    retry_after: float | None = None  # set if the failure was not the input's
    expires_at: float | None = None  # set for what can be worked out again
