"""Listing everything that is held about one viewer, for the export."""

from typing import Any

import msgspec

from mindframes_api.catalog.records import JobRecord, ViewerRecord, ViewingRecord
from mindframes_api.pipeline import job_graph
from mindframes_api.pipeline.job_records import message_of
from mindframes_api.server import Server
from mindframes_shared.contracts.exports import OUTPUT, ExportViewer
from mindframes_shared.contracts.learning import MODEL
from mindframes_shared.contracts.recordings import UPLOAD


def takeout_job(server: Server, viewer: ViewerRecord) -> ExportViewer:
    about: dict[str, Any] = {
        "name": viewer.name,
        "created_at": viewer.created_at,
        "shares_data": bool(viewer.shares_data),
    }
    given = server.catalog.run(
        "SELECT title, uploader_id IS viewer_id AS added FROM grants JOIN videos ON id = video_id "
        "WHERE viewer_id = ?",
        viewer.id,
    )
    about |= {"model": viewer.model_id, "favours": viewer.favours, "videos": list(map(dict, given))}
    job = ExportViewer(documents={"viewer.json": _json(about)}, files={}, recordings={})
    for viewing in server.catalog.select(ViewingRecord, "viewer_id = ?", viewer.id):
        _add_viewing(server, job, viewing)
    for model in server.catalog.select(
        JobRecord, "viewer_id = ? AND kind = 'TrainModel' AND status = 'done'", viewer.id
    ):
        job.documents[f"models/{model.id}.json"] = _json(server.jobs.result(model))
        job.files[f"models/{model.id}.model"] = model.id, MODEL
    return job


def _add_viewing(server: Server, job: ExportViewer, viewing: ViewingRecord) -> None:
    folder = f"viewings/{viewing.id}"
    (video,) = server.catalog.run(
        "SELECT title, filename, youtube_id, duration_s FROM videos WHERE id = ?", viewing.video_id
    )
    about: dict[str, Any] = {
        "created_at": viewing.created_at,
        "interval_s": viewing.interval_s,
        "video": dict(video),
    }
    for table in ("playback_events", "edits", "ratings"):
        about[table] = list(
            map(dict, server.catalog.run(f"SELECT * FROM {table} WHERE viewing_id = ?", viewing.id))
        )
    if (recording := job_graph.recording_of(server, viewing.id)) and recording.status == "done":
        about["recording"] = server.jobs.result(recording)
        job.recordings[f"{folder}/recording.csv"] = recording.id
        if not job_graph.is_live(recording):
            name = message_of(recording).filename.strip(".") or UPLOAD
            job.files[f"{folder}/uploaded/{name}"] = recording.id, UPLOAD
    scored = "viewing_id = ? AND kind = 'ScoreViewing' AND status = 'done' ORDER BY seq DESC"
    if scores := server.catalog.first(JobRecord, scored, viewing.id):
        job.documents[f"{folder}/scores.json"] = _json(server.jobs.result(scores))
    job.documents[f"{folder}/viewing.json"] = _json(about)
    for reel in server.catalog.select(
        JobRecord, "viewing_id = ? AND kind = 'MakeReel' AND status = 'done'", viewing.id
    ):
        selection, asked = server.jobs.result(reel).selection, message_of(reel)
        job.documents[f"{folder}/reels/{reel.id}.json"] = _json(
            {"moments": selection.moments, "scores": selection.scores}
        )
        if asked.source_id:
            job.files[f"{folder}/reels/{reel.id}{asked.suffix}"] = reel.id, OUTPUT + asked.suffix


def _json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value))
