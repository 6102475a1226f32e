"""Viewings as the classifier learns from them."""

from dataclasses import replace
from typing import Any

from mindframes_api.catalog.records import JobRecord, VideoRecord, ViewerRecord, ViewingRecord
from mindframes_api.pipeline.job_graph import (
    edits_of,
    features,
    finished_tracks_id,
    is_live,
    playback_of,
    recording_of,
)
from mindframes_api.pipeline.job_records import Scope
from mindframes_api.server import Server
from mindframes_shared.contracts.learning import StoredViewing
from mindframes_shared.contracts.reels import RankWords

# The newest of a viewer's own viewings, and of everyone else's, that a model learns from.
MAX_VIEWINGS = 100
_LABELLED = """(
    id IN (SELECT viewing_id FROM ratings) OR id IN (SELECT viewing_id FROM edits)
    OR id IN (SELECT viewing_id FROM playback_events WHERE kind = 'mark')
)"""


def lessons(server: Server, viewer: ViewerRecord, *, with_words: bool) -> dict[str, Any]:
    """The fields of a learning job on one viewer."""
    own, unrecorded = [], []
    for viewing in _labelled(server, "viewer_id = ?", viewer):
        video = server.catalog.get(VideoRecord, viewing.video_id)
        name = _name(server, viewing, video)
        if one := stored(server, viewing):
            words_id = _words_id(server, video) if with_words and one.ratings else None
            own.append(replace(one, name=name, words_id=words_id))
        elif server.catalog.run("SELECT 1 FROM ratings WHERE viewing_id = ? LIMIT 1", viewing.id):
            unrecorded.append((viewing.id, name))
    return {
        "viewings": tuple(own),
        "unrecorded": tuple(unrecorded),
        "model_id": viewer.model_id,
        "has_real_eeg": _has_real_eeg(server, viewer),
    }


def borrowed(server: Server, viewer: ViewerRecord) -> tuple[StoredViewing, ...]:
    willing = "viewer_id IN (SELECT id FROM viewers WHERE shares_data AND id != ?)"
    return tuple(filter(None, (stored(server, viewing) for viewing in _labelled(server, willing, viewer))))


def stored(server: Server, viewing: ViewingRecord) -> StoredViewing | None:
    """What the classifier needs to learn from a viewing; None while it has no finished recording."""
    recording = recording_of(server, viewing.id)
    if recording is None or recording.status != "done":
        return None
    ratings = server.catalog.run(
        "SELECT start_s, end_s, rating FROM ratings WHERE viewing_id = ?", viewing.id
    )
    return StoredViewing(
        viewing.id,
        viewing.viewer_id,
        recording.id,
        features(server, recording).id,
        playback_of(server, viewing.id, live=is_live(recording)),
        server.catalog.get(VideoRecord, viewing.video_id).duration_s,
        viewing.interval_s,
        tuple(map(tuple, ratings)),
        edits_of(server, viewing.id),
        finished_tracks_id(server, viewing.video_id),
    )


def _labelled(server: Server, whose: str, viewer: ViewerRecord) -> list[ViewingRecord]:
    newest = f"{whose} AND {_LABELLED} ORDER BY seq DESC LIMIT ?"
    return server.catalog.select(ViewingRecord, newest, viewer.id, MAX_VIEWINGS)[::-1]


def _name(server: Server, viewing: ViewingRecord, video: VideoRecord) -> str:
    ((n_viewings, number),) = server.catalog.run(
        "SELECT count(*), sum(seq <= ?) FROM viewings WHERE viewer_id = ? AND video_id = ?",
        viewing.seq,
        viewing.viewer_id,
        video.id,
    )
    return f"“{video.title}” (viewing {number})" if n_viewings > 1 else f"“{video.title}”"


def _words_id(server: Server, video: VideoRecord) -> str | None:
    if video.transcript_id is None:
        return None
    job = RankWords(duration_s=video.duration_s, transcript_id=video.transcript_id)
    return server.jobs.derive(job, Scope(video.id, parent_id=video.transcript_id)).id


def _has_real_eeg(server: Server, viewer: ViewerRecord) -> bool:
    finished = (
        "viewer_id = ? AND kind IN ('ReadRecording', 'RecordLive') AND status = 'done' ORDER BY seq DESC"
    )
    recordings = server.catalog.select(JobRecord, finished, viewer.id)
    return any(server.storage.is_done(one.id) and not server.jobs.result(one).simulated for one in recordings)
