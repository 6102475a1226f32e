"""A viewing's moments, before any reel is cut, and the viewer's corrections to them."""

from typing import Annotated

from fastapi import APIRouter, Query

from mindframes_api.catalog import search
from mindframes_api.catalog.records import EditRecord, VideoRecord, ViewingRecord
from mindframes_api.http import responses
from mindframes_api.http.auth import Anyone, not_found
from mindframes_api.http.idempotency import NewThing
from mindframes_api.http.paging import Paging
from mindframes_api.http.responses import Wait
from mindframes_api.http.schemas.common import Page
from mindframes_api.http.schemas.reels import Edit, MomentChoice, NewEdit, Preview
from mindframes_api.http.views import moments_view
from mindframes_api.pipeline import job_graph
from mindframes_api.pipeline.edits import MAX_EDITS
from mindframes_api.server import Server
from mindframes_shared.domain.errors import InputError, LimitError
from mindframes_shared.domain.timeline import Cue

router = APIRouter(tags=["moments"])


class MomentQuery(MomentChoice):
    wait_s: Wait = 10


@router.get("/viewings/{viewing_id}/moments")
async def preview_moments(caller: Anyone, viewing_id: str, asked: Annotated[MomentQuery, Query()]) -> Preview:
    """What a reel with these choices would hold, without cutting it."""
    server, viewing = caller.server, caller.viewing(viewing_id)
    job = await responses.awaited(server, job_graph.moments(server, viewing, asked), asked.wait_s)
    intervals = server.jobs.result(job).selection.scores.intervals if job.status == "done" else ()
    return Preview(**dict(moments_view(server, job)), intervals=intervals)


@router.post("/viewings/{viewing_id}/edits", status_code=201)
async def edit_moment(caller: Anyone, viewing_id: str, new: NewEdit, idempotency: NewThing) -> Edit:
    """Keep, drop, trim or add a moment, or write a note on it. Edits outrank scores in every later reel."""
    catalog, viewing = caller.server.catalog, caller.viewing(viewing_id)
    if earlier := idempotency.earlier(EditRecord, new):
        return _view(earlier)
    duration_s = catalog.get(VideoRecord, viewing.video_id).duration_s
    if new.start_s >= duration_s:
        raise InputError(f"The video ends at {duration_s:g} s; give a stretch inside it.")
    if len(catalog.run("SELECT 1 FROM edits WHERE viewing_id = ?", viewing.id)) >= MAX_EDITS:
        raise LimitError(f"A viewing takes {MAX_EDITS:,} edits; delete some.")
    was = new.was or new
    edit = EditRecord(
        id=idempotency.id,
        viewing_id=viewing.id,
        **new.model_dump(exclude={"was"}),
        was_start_s=was.start_s,
        was_end_s=was.end_s,
    )
    with catalog.transaction():
        catalog.add(edit)
        _index_notes(caller.server, viewing)
    return _view(edit)


@router.get("/viewings/{viewing_id}/edits")
async def list_edits(caller: Anyone, viewing_id: str, pager: Paging) -> Page[Edit]:
    return pager.page(EditRecord, _view, {"viewing_id = ?": caller.viewing(viewing_id).id})


@router.delete("/viewings/{viewing_id}/edits/{edit_id}", status_code=204)
async def undo_edit(caller: Anyone, viewing_id: str, edit_id: str) -> None:
    catalog, viewing = caller.server.catalog, caller.viewing(viewing_id)
    edit = catalog.first(EditRecord, "id = ? AND viewing_id = ?", edit_id, viewing.id)
    if edit is None:
        raise not_found("edit")
    with catalog.transaction():
        catalog.delete(edit)
        _index_notes(caller.server, viewing)


def _index_notes(server: Server, viewing: ViewingRecord) -> None:
    notes = [Cue(kept.start_s, kept.end_s, kept.note) for kept in job_graph.edits_of(server, viewing.id).kept]
    search.index(server.catalog, "note", viewing.video_id, viewing.id, notes)


def _view(edit: EditRecord) -> Edit:
    return Edit.model_validate(edit, from_attributes=True)
