"""The playback log: the one map from recording time to video time."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from dataclasses import astuple, replace
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request

from mindframes_api.catalog.database import Catalog
from mindframes_api.catalog.records import JobRecord, VideoRecord
from mindframes_api.http.auth import Anyone, Caller
from mindframes_api.http.schemas.viewings import Clock, LiveEvents, NewPlayback, Playback
from mindframes_api.http.uploads import UPLOAD_BODY, receive_upload
from mindframes_api.pipeline import balance, job_graph
from mindframes_shared.contracts.recordings import SAMPLES, Annotations
from mindframes_shared.domain.errors import InputError, LimitError
from mindframes_shared.domain.limits import MAX_PLAYBACK_EVENTS, MAX_RECORDING_S
from mindframes_shared.domain.marks import with_marks
from mindframes_shared.domain.playback import steady_playback
from mindframes_shared.domain.timeline import PlaybackEvent, Span
from mindframes_shared.formats.playback_log import read_playback_log

MAX_LOG_BYTES = 50 * 10**6
# An event or a packet may be stamped a little before its recording was asked for.
EARLY_S = 3600
_INSERT = "INSERT OR IGNORE INTO playback_events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"

router = APIRouter(tags=["playback"])


async def _mark_labels(
    marks: Annotated[bool, Query(description="Take the recording's own markers as marks")] = False,
    mark_labels: Annotated[
        str, Query(max_length=1000, description="Take only the markers with these labels, such as `1,2`")
    ] = "",
) -> str | None:
    return mark_labels if marks or mark_labels else None


# None asks for no marks, and an empty text for every marker.
MarkLabels = Annotated[str | None, Depends(_mark_labels)]


@router.get("/viewings/{viewing_id}/playback")
async def read_playback(caller: Anyone, viewing_id: str) -> Playback:
    live = job_graph.is_live(job_graph.recording_of(caller.server, caller.viewing(viewing_id).id))
    events = job_graph.playback_of(caller.server, viewing_id, live=live)
    return Playback(clock="unix" if live else "recording", events=events)


@router.put("/viewings/{viewing_id}/playback")
async def set_playback(caller: Anyone, viewing_id: str, new: NewPlayback, labels: MarkLabels) -> Playback:
    """Line a recording up with the video: an uploaded one, or a live one that has ended."""
    logged = [PlaybackEvent(**dict(event)) for event in new.events or ()]
    await replace_log(caller, viewing_id, logged or steady_playback(new.offset_s, new.speed), labels)
    return await read_playback(caller, viewing_id)


@router.put("/viewings/{viewing_id}/playback/file", openapi_extra=UPLOAD_BODY)
async def upload_playback(caller: Anyone, viewing_id: str, request: Request, labels: MarkLabels) -> Playback:
    """The same, from the CSV file that `mindframes reel --playback` takes."""
    caller.viewing(viewing_id)
    async with receive_upload(request, caller.server.storage, MAX_LOG_BYTES) as upload:
        events = await asyncio.to_thread(read_playback_log, upload.path, upload.filename)
    await replace_log(caller, viewing_id, events, labels)
    return await read_playback(caller, viewing_id)


@router.delete("/viewings/{viewing_id}/playback", status_code=204)
async def delete_playback(caller: Anyone, viewing_id: str) -> None:
    await replace_log(caller, viewing_id, ())


@router.post("/viewings/{viewing_id}/playback/events", status_code=204)
async def add_live_events(caller: Anyone, viewing_id: str, new: LiveEvents) -> None:
    """What the player did during a live recording. Events may come late, out of order, or twice."""
    catalog = caller.server.catalog
    recording = job_graph.recording_of(caller.server, caller.viewing(viewing_id).id)
    if recording is None or not job_graph.is_live(recording):
        raise HTTPException(409, "This viewing has no live recording; start one first.")
    rows, plausible = [], plausible_times(recording)
    for event in new.events:
        time_s = event.time_unix_s + new.clock_offset_s
        if not plausible.start_s <= time_s <= plausible.end_s:
            raise InputError(
                "An event's time is far from the recording's; give Unix seconds and `clock_offset_s`."
            )
        rows.append((viewing_id, True, event.id, time_s, event.kind, event.video_s, event.speed))
    with catalog.transaction():
        if rows:  # only a player's events have ids
            catalog.run(
                "DELETE FROM playback_events WHERE viewing_id = ? AND live AND id IS NULL", viewing_id
            )
        catalog.db.executemany(_INSERT, rows)
        ((count,),) = catalog.run(
            "SELECT count(*) FROM playback_events WHERE viewing_id = ? AND live", viewing_id
        )
        if count > MAX_PLAYBACK_EVENTS:
            raise LimitError(f"A viewing takes {MAX_PLAYBACK_EVENTS:,} playback events; start a new one.")


@router.get("/time")
async def read_clock(_caller: Anyone) -> Clock:
    """Ask a few times; the answer less the middle of the quickest round trip is your `clock_offset_s`."""
    return Clock(time_unix_s=time.time())


def plausible_times(recording: JobRecord) -> Span:
    """In Unix seconds. A time outside it comes from a wrong clock, or is in another unit."""
    return Span(recording.created_at - EARLY_S, recording.created_at - EARLY_S + MAX_RECORDING_S)


def write_log(
    catalog: Catalog, viewing_id: str, events: Iterable[PlaybackEvent], origin_unix_s: float | None = None
) -> None:
    """Replace a log with events in recording time. A live recording's has an origin, and is in Unix time."""
    live = origin_unix_s is not None
    moved = (replace(event, time_s=event.time_s + (origin_unix_s or 0)) for event in events)
    with catalog.transaction():
        catalog.run("DELETE FROM playback_events WHERE viewing_id = ? AND live = ?", viewing_id, live)
        catalog.db.executemany(_INSERT, ((viewing_id, live, None, *astuple(event)) for event in moved))


async def replace_log(
    caller: Caller, viewing_id: str, events: Sequence[PlaybackEvent], mark_labels: str | None = None
) -> None:
    if mark_labels is not None:
        events = await _with_marks(caller, viewing_id, events, mark_labels)
    server, origin_unix_s = caller.server, None
    viewing = caller.viewing(viewing_id)
    recording = job_graph.recording_of(server, viewing.id)
    if recording and job_graph.is_live(recording):
        if recording.status != "done":
            raise HTTPException(409, "Until a live recording has ended, POST its events to /playback/events.")
        origin_unix_s = server.jobs.result(recording).origin_unix_s
    write_log(server.catalog, viewing_id, events, origin_unix_s)
    balance.reconsider(server, viewing.viewer_id)


async def _with_marks(
    caller: Caller, viewing_id: str, events: Sequence[PlaybackEvent], labels: str
) -> tuple[PlaybackEvent, ...]:
    server, viewing = caller.server, caller.viewing(viewing_id)
    recording = job_graph.needed_recording(server, viewing)
    if recording.status != "done":
        raise HTTPException(409, "The recording's markers are not read yet; ask for marks once it is done.")
    duration_s = server.catalog.get(VideoRecord, viewing.video_id).duration_s
    notes = await asyncio.to_thread(server.storage.read, recording.id, SAMPLES, Annotations)
    return await asyncio.to_thread(with_marks, events, notes.markers, labels, duration_s)
