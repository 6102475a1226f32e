"""Viewings, their recordings and their scores."""

from collections.abc import AsyncIterable, Iterator
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.sse import ServerSentEvent

from mindframes_api.catalog.records import JobRecord, VideoRecord, ViewerRecord, ViewingRecord
from mindframes_api.http import responses
from mindframes_api.http.auth import Anyone, Caller, MediaViewer, grant
from mindframes_api.http.idempotency import NewThing, new_id
from mindframes_api.http.paging import Paging
from mindframes_api.http.responses import Wait
from mindframes_api.http.routes.playback import MarkLabels, replace_log
from mindframes_api.http.schemas.common import Page
from mindframes_api.http.schemas.viewings import Intervals, NewViewing, Recording, Viewing
from mindframes_api.http.uploads import UPLOAD_BODY, receive_upload
from mindframes_api.http.views import recording_view
from mindframes_api.live.provisional import latest_provisional
from mindframes_api.pipeline import balance, job_graph
from mindframes_api.pipeline.job_records import Scope
from mindframes_api.privacy.erasure import adopting, empty_trash
from mindframes_api.server import Server
from mindframes_shared.contracts.exports import ExportRecording, RecordingFormat
from mindframes_shared.contracts.messages import Notice
from mindframes_shared.contracts.recordings import UPLOAD, ReadRecording
from mindframes_shared.domain.limits import MAX_RECORDING_BYTES

DEFAULT_VIEWER = "me"
KEEP_EXPORT_S = 3600
MARKERS_WAIT_S = 120

router = APIRouter(tags=["viewings"])


@router.post("/viewings", status_code=201)
async def create_viewing(caller: Anyone, new: NewViewing, idempotency: NewThing) -> Viewing:
    server = caller.server
    if earlier := idempotency.earlier(ViewingRecord, new):
        return _view(server, earlier)
    with server.catalog.transaction():
        video, viewer = caller.video(new.video_id), _viewer_called(caller, new.viewer)
        grant(server, viewer.id, video.id)
        viewing = ViewingRecord(
            id=idempotency.id, video_id=video.id, viewer_id=viewer.id, interval_s=new.interval_s
        )
        return _view(server, server.catalog.add(viewing))


@router.get("/viewings")
async def list_viewings(
    caller: Anyone, pager: Paging, video_id: str | None = None, viewer_id: str | None = None
) -> Page[Viewing]:
    conditions = {"video_id = ?": video_id, "viewer_id = ?": viewer_id, "viewer_id IS ?": caller.viewer_id}
    return pager.page(ViewingRecord, partial(_view, caller.server), conditions)


@router.get("/viewings/{viewing_id}")
async def read_viewing(caller: Anyone, viewing_id: str) -> Viewing:
    return _view(caller.server, caller.viewing(viewing_id))


@router.delete("/viewings/{viewing_id}", status_code=204)
async def delete_viewing(caller: Anyone, viewing_id: str) -> None:
    viewing = caller.viewing(viewing_id)
    caller.server.catalog.delete(viewing)
    balance.reconsider(caller.server, viewing.viewer_id)
    await empty_trash(caller.server)


@router.put(
    "/viewings/{viewing_id}/recording", openapi_extra=UPLOAD_BODY, responses={202: {"model": Recording}}
)
async def upload_recording(
    caller: Anyone,
    viewing_id: str,
    request: Request,
    response: Response,
    labels: MarkLabels,
    wait_s: Wait = 20,
) -> Recording:
    """Answers once the file has been read or refused, or with 202 if that takes longer than `wait_s`.

    An earlier upload is replaced only by a file that can be read. Marks are placed by the playback log as it
    stands, and the answer waits for them; if they are refused, the recording stays.
    """
    server = caller.server
    _check_replaceable(caller, viewing_id)
    async with receive_upload(request, server.storage, MAX_RECORDING_BYTES) as upload:
        scope, job_id = Scope.of(_check_replaceable(caller, viewing_id)), new_id()
        with adopting(server, upload.path, server.storage.job(job_id) / UPLOAD):
            recording = server.jobs.submit(ReadRecording(filename=upload.filename), scope, job_id)
    recording = await responses.awaited(server, recording, wait_s if labels is None else MARKERS_WAIT_S)
    if recording.status == "failed":
        server.catalog.delete(recording)
        await empty_trash(server)
        responses.raise_if_failed(recording)
    if labels is not None:
        await replace_log(caller, viewing_id, job_graph.playback_of(server, viewing_id, live=False), labels)
    response.status_code = 200 if recording.status == "done" else 202
    return recording_view(server, recording)


@router.get("/viewings/{viewing_id}/recording")
async def read_recording(caller: Anyone, viewing_id: str, wait_s: Wait = 0) -> Recording:
    recording = _recording(caller, viewing_id)
    return recording_view(caller.server, await responses.awaited(caller.server, recording, wait_s))


@router.delete("/viewings/{viewing_id}/recording", status_code=204)
async def delete_recording(caller: Anyone, viewing_id: str) -> None:
    """With its scores and its live playback events. A live source stops. Finished reels stay."""
    catalog = caller.server.catalog
    recording = _recording(caller, viewing_id)
    with catalog.transaction():
        catalog.run(f"DELETE FROM jobs WHERE {job_graph.RECORDINGS_OF_VIEWING}", viewing_id)
        catalog.run("DELETE FROM playback_events WHERE viewing_id = ? AND live", viewing_id)
    balance.reconsider(caller.server, str(recording.viewer_id))
    await empty_trash(caller.server)


@router.get("/viewings/{viewing_id}/recording/{format}", **responses.FILE)
async def export_recording(caller: MediaViewer, viewing_id: str, format: RecordingFormat) -> Response:
    """As a muselsl CSV, or as zipped EEG-BIDS with the playback events and the latest reel's moments."""
    server, recording = caller.server, _recording(caller, viewing_id)
    if recording.status != "done":
        raise HTTPException(409, recording.error or "The recording is not finished; stop it, or wait.")
    reel = server.catalog.first(
        JobRecord, "viewing_id = ? AND kind = 'MakeReel' AND status = 'done' ORDER BY seq DESC", viewing_id
    )
    events = job_graph.playback_of(server, viewing_id, live=job_graph.is_live(recording))
    job = ExportRecording(
        recording_id=recording.id, format=format, events=events, reel_id=reel.id if reel else None
    )
    return await responses.download(server, server.jobs.derive(job, Scope.under(recording), KEEP_EXPORT_S))


@router.get("/viewings/{viewing_id}/intervals")
async def read_intervals(caller: Anyone, viewing_id: str, wait_s: Wait = 10) -> Intervals:
    """The scores. While a live recording goes on, the latest provisional ones."""
    server, viewing = caller.server, caller.viewing(viewing_id)
    recording, job = job_graph.needed_recording(server, viewing), None
    if job_graph.is_going_on(server, recording):
        job = latest_provisional(server, recording)
        if job is None:
            return Intervals(**dict(server.jobs.work(recording)), provisional=True)
    ended = job or await responses.awaited(server, job_graph.scores(server, viewing), wait_s)
    scores = vars(server.jobs.result(ended)) if ended.status == "done" else {}
    return Intervals(**dict(server.jobs.work(ended)), **scores, provisional=job is not None)


async def _viewing(caller: Anyone, viewing_id: str) -> ViewingRecord:
    return caller.viewing(viewing_id)


@router.get("/viewings/{viewing_id}/events", **responses.EVENTS)
async def follow_viewing(
    caller: Anyone, viewing: Annotated[ViewingRecord, Depends(_viewing)]
) -> AsyncIterable[ServerSentEvent]:
    """Server-sent events: `work` for each of its jobs, and `status`, `signal` and `score` while live."""
    server = caller.server

    def opening() -> Iterator[Notice]:
        unfinished = server.catalog.select(JobRecord, "viewing_id = ? AND status = 'queued'", viewing.id)
        recording = job_graph.recording_of(server, viewing.id)
        for job in {*unfinished, *([recording] if recording else [])}:
            yield server.jobs.notice(job, viewing.id)

    async for notice in responses.news_of(caller, viewing.id, opening):
        yield responses.as_event(notice)
        if notice.event == "deleted":
            return


def _recording(caller: Caller, viewing_id: str) -> JobRecord:
    recording = job_graph.recording_of(caller.server, caller.viewing(viewing_id).id)
    if recording is None:
        raise HTTPException(404, "This viewing has no recording; upload one, or start a live one.")
    return recording


def _check_replaceable(caller: Caller, viewing_id: str) -> ViewingRecord:
    viewing, recording = caller.viewing(viewing_id), job_graph.recording_of(caller.server, viewing_id)
    if recording and job_graph.is_live(recording) and not job_graph.is_empty(recording):
        raise HTTPException(
            409, "The server has the only copy of this viewing's live recording; delete it first."
        )
    return viewing


def _viewer_called(caller: Caller, name: str | None) -> ViewerRecord:
    catalog = caller.server.catalog
    name = name or caller.viewer_id or DEFAULT_VIEWER
    viewer = catalog.find(ViewerRecord, name) or catalog.first(ViewerRecord, "name = ?", name)
    if caller.viewer_id and (viewer is None or viewer.id != caller.viewer_id):
        raise HTTPException(403, "A viewer's token makes viewings for that viewer alone; leave out `viewer`.")
    return viewer or catalog.add(ViewerRecord(id=new_id(), name=name))


def _view(server: Server, viewing: ViewingRecord) -> Viewing:
    recording = job_graph.recording_of(server, viewing.id)
    return Viewing(
        **vars(viewing),
        viewer=server.catalog.get(ViewerRecord, viewing.viewer_id).name,
        title=server.catalog.get(VideoRecord, viewing.video_id).title,
        recording=recording_view(server, recording) if recording else None,
    )
