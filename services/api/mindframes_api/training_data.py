"""A viewing as the classifier learns from it."""

from mindframes_api.catalog.records import VideoRecord, ViewingRecord
from mindframes_api.recipes import edits_of, features, finished_tracks_id, is_live, playback_of, recording_of
from mindframes_api.server import Server
from mindframes_shared.jobs.learning import StoredViewing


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
