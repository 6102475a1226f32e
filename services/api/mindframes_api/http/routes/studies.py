"""Across viewings: a video's audience, and responses to events."""

from fastapi import APIRouter, HTTPException

from mindframes_api.catalog.records import JobRecord, VideoRecord, ViewingRecord
from mindframes_api.http import responses
from mindframes_api.http.auth import Anyone, Caller, Owner, not_found
from mindframes_api.http.idempotency import NewThing
from mindframes_api.http.responses import Wait
from mindframes_api.http.routes.reels import submit_reel
from mindframes_api.http.schemas.common import Work
from mindframes_api.http.schemas.reels import NewReel, NewResponses, Reel, Report
from mindframes_api.http.views import reel_view
from mindframes_api.pipeline import job_graph, training_data
from mindframes_api.pipeline.job_records import Scope
from mindframes_api.server import Server
from mindframes_shared.contracts.learning import ClassifyResponses, CompareAudience, StoredViewing

MAX_AUDIENCE = 500

router = APIRouter(tags=["studies"])


@router.get("/videos/{video_id}/audience")
async def read_audience(caller: Owner, video_id: str, wait_s: Wait = 30) -> Report:
    """The mean curve with its band, and the agreement over time, from each viewer's latest viewing."""
    return await responses.report(caller.server, _audience(caller.server, caller.video(video_id)), wait_s)


@router.post("/videos/{video_id}/audience/reels", status_code=201)
async def create_audience_reel(
    caller: Owner, video_id: str, idempotency: NewThing, new: NewReel | None = None
) -> Reel:
    server, video, new = caller.server, caller.video(video_id), new or NewReel()
    if earlier := idempotency.earlier(JobRecord, new):
        return reel_view(server, earlier)
    with server.catalog.transaction():
        moments = job_graph.choose(server, video, new, _audience(server, video).id, None)
        return submit_reel(server, moments, new, idempotency.id)


@router.post("/viewers/{viewer_id}/responses", status_code=202)
async def classify_responses(caller: Anyone, viewer_id: str, new: NewResponses) -> Work:
    """Judge the event classifiers on this viewer's labelled events, and predict the unlabelled ones."""
    server, viewer = caller.server, caller.viewer(viewer_id)
    with server.catalog.transaction():
        job = ClassifyResponses(
            viewings=tuple(_recorded(caller, viewer.id, one.viewing_id) for one in new.viewings),
            events=tuple(
                None if one.events is None else tuple((event.video_s, event.label) for event in one.events)
                for one in new.viewings
            ),
            positive=tuple(label.casefold() for label in new.positive),
            negative=tuple(label.casefold() for label in new.negative),
            classifier=new.classifier,
        )
        return server.jobs.work(server.jobs.derive(job, Scope(None, viewer.id)))


@router.get("/responses/{responses_id}")
async def read_responses(caller: Anyone, responses_id: str, wait_s: Wait = 0) -> Report:
    """Kept for a day. Each prediction's `time_s` is in the recording."""
    return await responses.report(caller.server, caller.job(responses_id, ClassifyResponses), wait_s)


def _audience(server: Server, video: VideoRecord) -> JobRecord:
    # One viewing a person: somebody agreeing with themselves is no audience.
    latest = """seq IN (
        SELECT max(viewings.seq) FROM viewings JOIN jobs ON viewing_id = viewings.id
        WHERE viewings.video_id = ? AND kind IN ('ReadRecording', 'RecordLive') AND status = 'done'
        GROUP BY viewings.viewer_id
    ) ORDER BY seq DESC LIMIT ?"""
    with server.catalog.transaction():
        viewings = server.catalog.select(ViewingRecord, latest, video.id, MAX_AUDIENCE)
        stored = tuple(filter(None, (training_data.stored(server, viewing) for viewing in viewings)))
        if len(stored) < 2:
            raise HTTPException(
                409, f"An audience needs recordings from two viewers, and this has {len(stored)}."
            )
        return server.jobs.derive(CompareAudience(viewings=stored), Scope(video.id, pooled=True))


def _recorded(caller: Caller, viewer_id: str, viewing_id: str) -> StoredViewing:
    viewing = caller.viewing(viewing_id)
    if viewing.viewer_id != viewer_id:
        raise not_found("viewing by this viewer")
    if stored := training_data.stored(caller.server, viewing):
        return stored
    raise HTTPException(409, "One of these viewings has no finished recording; add one, or leave it out.")
