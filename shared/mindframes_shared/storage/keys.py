"""The names of what is stored.

videos/ID/   the source, and its cached pieces
jobs/ID/     one job's input and output; the job is done exactly when `result` exists
erased/      a tombstone for each of those that was erased lately
marker/      an empty object whose name tells this store from any other
"""

import hashlib

FOLDERS = VIDEOS, JOBS, ERASED = "videos", "jobs", "erased"
MARKER = "marker"  # not among the folders, so no backup takes it along
RESULT = "result"


def video_key(video_id: str, name: str = "") -> str:
    """Without a name, the prefix of all that belongs to the video."""
    return f"{VIDEOS}/{video_id}/{name}"


def source_key(video_id: str) -> str:
    return video_key(video_id, "source")


def job_key(job_id: str, name: str = "") -> str:
    """Without a name, the prefix of all that belongs to the job."""
    return f"{JOBS}/{job_id}/{name}"


def owner_of(key: str) -> str | None:
    """The id of the video or job that a key belongs to."""
    folder, *rest = key.split("/")
    return rest[0] if folder in (VIDEOS, JOBS) else None


def tombstone_key(owner_id: str) -> str:
    """By a digest, so that not even the id of what was erased stays."""
    return f"{ERASED}/{hashlib.sha256(owner_id.encode()).hexdigest()[:32]}"
