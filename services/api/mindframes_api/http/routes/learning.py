"""Ratings, the models that learn from them, and whether those work."""

import math
from datetime import UTC, datetime
from functools import partial
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from mindframes_api.catalog.records import JobRecord, VideoRecord, ViewerRecord
from mindframes_api.http import responses
from mindframes_api.http.auth import Anyone, Caller, not_found
from mindframes_api.http.idempotency import NewThing
from mindframes_api.http.paging import Paging
from mindframes_api.http.responses import Wait
from mindframes_api.http.schemas.common import Page
from mindframes_api.http.schemas.reels import Model, ModelChoice, Report
from mindframes_api.http.schemas.viewings import Rating, Ratings, ToRate
from mindframes_api.pipeline import balance, job_graph, training_data
from mindframes_api.pipeline.job_records import Scope
from mindframes_api.pipeline.scheduler import KEEP_DERIVED_S
from mindframes_api.privacy.erasure import empty_trash
from mindframes_api.server import Server
from mindframes_shared.contracts.learning import EvaluateModels, TrainModel
from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.rating import intervals_to_rate

router = APIRouter(tags=["learning"])


@router.get("/viewings/{viewing_id}/ratings/sample")
async def sample_to_rate(
    caller: Anyone,
    viewing_id: str,
    count: Annotated[int, Query(ge=1, le=50_000, description="All of them, if there are fewer")] = 12,
    wait_s: Wait = 10,
) -> ToRate:
    """Intervals with usable EEG, spread over the viewing and picked without a look at the scores."""
    server = caller.server
    job = await responses.awaited(server, job_graph.scores(server, caller.viewing(viewing_id)), wait_s)
    spans = intervals_to_rate(server.jobs.result(job), count) if job.status == "done" else ()
    return ToRate(**dict(server.jobs.work(job)), intervals=spans)


@router.get("/viewings/{viewing_id}/ratings")
async def read_ratings(caller: Anyone, viewing_id: str) -> Ratings:
    query = "SELECT start_s, rating FROM ratings WHERE viewing_id = ? ORDER BY start_s"
    return Ratings(
        ratings=[Rating(**row) for row in caller.server.catalog.run(query, caller.viewing(viewing_id).id)]
    )


@router.patch("/viewings/{viewing_id}/ratings")
async def rate_intervals(caller: Anyone, viewing_id: str, new: Ratings) -> Ratings:
    """From 1 (dull) to 5. Intervals that are not named keep their ratings."""
    catalog, viewing = caller.server.catalog, caller.viewing(viewing_id)
    duration_s = catalog.get(VideoRecord, viewing.video_id).duration_s
    with catalog.transaction():
        for one in new.ratings:
            start_s = round(one.start_s / viewing.interval_s) * viewing.interval_s
            if not math.isclose(start_s, one.start_s, abs_tol=0.01) or start_s >= duration_s:
                raise InputError(
                    f"No interval starts at {one.start_s:g} s; they are {viewing.interval_s:g} s apart."
                )
            catalog.run("DELETE FROM ratings WHERE viewing_id = ? AND start_s = ?", viewing.id, start_s)
            if one.rating:
                end_s = min(start_s + viewing.interval_s, duration_s)
                catalog.run("INSERT INTO ratings VALUES (?, ?, ?, ?)", viewing.id, start_s, end_s, one.rating)
        balance.reconsider(caller.server, viewing.viewer_id)
    return await read_ratings(caller, viewing_id)


@router.post("/viewers/{viewer_id}/models", status_code=201)
async def train_model(caller: Anyone, viewer_id: str, idempotency: NewThing) -> Model:
    """Learn from ratings, keeps, drops and marks. The model is put to use if the evaluation says so."""
    server, viewer = caller.server, caller.viewer(viewer_id)
    if earlier := idempotency.earlier(JobRecord, ()):
        return _view(server, earlier)
    with server.catalog.transaction():
        lessons = training_data.lessons(server, viewer, with_words=False)
        job = TrainModel(**lessons, borrowed=training_data.borrowed(server, viewer))
        return _view(server, server.jobs.submit(job, Scope(None, viewer.id), idempotency.id, KEEP_DERIVED_S))


@router.get("/viewers/{viewer_id}/models")
async def list_models(caller: Anyone, viewer_id: str, pager: Paging) -> Page[Model]:
    conditions = {"viewer_id = ?": caller.viewer(viewer_id).id, "kind = ?": TrainModel.__name__}
    return pager.page(JobRecord, partial(_view, caller.server), conditions)


@router.put("/viewers/{viewer_id}/model", status_code=204)
async def choose_model(caller: Anyone, viewer_id: str, choice: ModelChoice) -> None:
    """Roll back, or forward, to any of the viewer's models."""
    viewer = caller.viewer(viewer_id)
    if choice.model_id is not None:
        model = _model(caller, choice.model_id)
        if model.viewer_id != viewer.id:
            raise not_found("model")
        if model.status != "done":
            raise HTTPException(409, "That model's training has not succeeded; choose another.")
    caller.server.catalog.update(viewer, model_id=choice.model_id)
    balance.reconsider(caller.server, viewer.id)


@router.get("/models/{model_id}")
async def read_model(caller: Anyone, model_id: str, wait_s: Wait = 0) -> Model:
    return _view(caller.server, await responses.awaited(caller.server, _model(caller, model_id), wait_s))


@router.delete("/models/{model_id}", status_code=204)
async def delete_model(caller: Anyone, model_id: str) -> None:
    model = _model(caller, model_id)
    caller.server.catalog.delete(model)
    balance.reconsider(caller.server, str(model.viewer_id))
    await empty_trash(caller.server)


@router.get("/viewers/{viewer_id}/evaluation")
async def evaluate_viewer(caller: Anyone, viewer_id: str, wait_s: Wait = 30) -> Report:
    """Does it work for this viewer? Each model on viewings that it did not see, against chance.

    Its `headband` puts the default ranking beside the words alone, and has the balance that the ratings set.
    """
    server, viewer = caller.server, caller.viewer(viewer_id)
    with server.catalog.transaction():
        comparison = balance.compare(server, viewer)
        lessons = training_data.lessons(server, viewer, with_words=True)
        job = EvaluateModels(**lessons, borrowed=training_data.borrowed(server, viewer))
        evaluation = server.jobs.derive(job, Scope(None, viewer.id))
    report = await responses.report(server, evaluation, wait_s)
    if comparison and report.status == "done":  # so that the balance shown is the one in use
        await server.jobs.wait(comparison, wait_s)
    return report


def _model(caller: Caller, model_id: str) -> JobRecord:
    return caller.job(model_id, TrainModel, "model")


def _view(server: Server, model: JobRecord) -> Model:
    return Model(
        **dict(server.jobs.work(model)),
        result=server.jobs.result(model) if model.status == "done" else None,
        created_at=datetime.fromtimestamp(model.created_at, UTC),
        in_use=server.catalog.get(ViewerRecord, model.viewer_id).model_id == model.id,
    )
