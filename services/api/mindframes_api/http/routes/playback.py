"""The playback log: the one map from recording time to video time."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request

from mindframes_api.http.auth import Anyone
from mindframes_api.http.schemas.viewings import Clock, LiveEvents, NewPlayback, Playback
from mindframes_api.http.uploads import UPLOAD_BODY, Upload, receive_upload
from mindframes_api.live.times import plausible_times
from mindframes_api.pipeline import job_graph
from mindframes_api.pipeline.playback import add_to_live_log, replace_log
from mindframes_api.privacy import erasure
from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.playback import steady_playback
from mindframes_shared.domain.timeline import PlaybackEvent
from mindframes_shared.formats.playback_log import read_playback_log
from mindframes_shared.runtime.clock import now_s

MAX_LOG_BYTES = 50 * 10**6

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
def read_playback(caller: Anyone, viewing_id: str) -> Playback:
    live = job_graph.is_live(job_graph.recording_of(caller.server, caller.viewing(viewing_id).id))
    events = job_graph.playback_of(caller.server, viewing_id, live=live)
    return Playback(clock="unix" if live else "recording", events=events)


@router.put("/viewings/{viewing_id}/playback")
def set_playback(caller: Anyone, viewing_id: str, new: NewPlayback, labels: MarkLabels) -> Playback:
    """Line a recording up with the video: an uploaded one, or a live one that has ended."""
    logged = [PlaybackEvent(**dict(event)) for event in new.events or ()]
    replace_log(
        caller.server, caller.viewing(viewing_id), logged or steady_playback(new.offset_s, new.speed), labels
    )
    return read_playback(caller, viewing_id)


@router.put("/viewings/{viewing_id}/playback/file", openapi_extra=UPLOAD_BODY)
async def upload_playback(caller: Anyone, viewing_id: str, request: Request, labels: MarkLabels) -> Playback:
    """The same, from the CSV file that `mindframes reel --playback` takes."""

    def take(upload: Upload) -> Playback:
        events = read_playback_log(upload.path, upload.filename)
        replace_log(caller.server, caller.viewing(viewing_id), events, labels)
        return read_playback(caller, viewing_id)

    await asyncio.to_thread(caller.viewing, viewing_id)
    async with receive_upload(request, caller.server.storage, MAX_LOG_BYTES) as upload:
        return await asyncio.to_thread(take, upload)


@router.delete("/viewings/{viewing_id}/playback", status_code=204)
async def delete_playback(caller: Anyone, viewing_id: str) -> None:
    await erasure.delete(caller.server, lambda: replace_log(caller.server, caller.viewing(viewing_id), ()))


@router.post("/viewings/{viewing_id}/playback/events", status_code=204)
def add_live_events(caller: Anyone, viewing_id: str, new: LiveEvents) -> None:
    """What the player did during a live recording. Events may come late, out of order, or twice."""
    recording = job_graph.recording_of(caller.server, caller.viewing(viewing_id).id)
    if recording is None or not job_graph.is_live(recording):
        raise HTTPException(409, "This viewing has no live recording; start one first.")
    events: dict[str, PlaybackEvent] = {}
    plausible = plausible_times(recording)
    for event in new.events:
        time_s = event.time_unix_s + new.clock_offset_s
        if not plausible.start_s <= time_s <= plausible.end_s:
            raise InputError(
                "An event's time is far from the recording's; give Unix seconds and `clock_offset_s`."
            )
        events.setdefault(event.id, PlaybackEvent(time_s, event.kind, event.video_s, event.speed))
    add_to_live_log(caller.server.catalog, viewing_id, events)


@router.get("/time")
async def read_clock(_caller: Anyone) -> Clock:
    """Ask a few times; the answer less the middle of the quickest round trip is your `clock_offset_s`."""
    return Clock(time_unix_s=now_s())
