"""A viewing's moments, before any reel is cut, and the viewer's corrections to them."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query

from mindframes_api.catalog import search, viewings
from mindframes_api.catalog.records import EditRecord, JobRecord, VideoRecord, ViewingRecord
from mindframes_api.http import responses
from mindframes_api.http.auth import Anyone, not_found
from mindframes_api.http.idempotency import NewThing
from mindframes_api.http.paging import Paging
from mindframes_api.http.responses import Wait
from mindframes_api.http.schemas.common import Page
from mindframes_api.http.schemas.reels import Edit, MomentChoice, NewEdit, Preview
from mindframes_api.http.views import moments_fields
from mindframes_api.pipeline import job_graph
from mindframes_api.pipeline.edits import MAX_EDITS, fold
from mindframes_api.pipeline.scheduling.jobs import Outcome
from mindframes_api.pipeline.server import Server
from mindframes_api.privacy import erasure
from mindframes_shared.domain.errors import InputError, LimitError
from mindframes_shared.domain.timeline import Cue

router = APIRouter(tags=["moments"])


class MomentQuery(MomentChoice):
    wait_s: Wait = 10


@router.get("/viewings/{viewing_id}/moments")
async def preview_moments(caller: Anyone, viewing_id: str, asked: Annotated[MomentQuery, Query()]) -> Preview:
    """What a reel with these choices would hold, without cutting it."""

    def ask() -> JobRecord:
        return job_graph.moments(caller.server, caller.viewing(viewing_id), asked.choice(), asked.suffix())

    def show(outcome: Outcome) -> Preview:
        intervals = outcome.result.selection.scores.intervals if outcome.is_done else ()
        return Preview(**moments_fields(outcome), intervals=intervals)

    return await responses.answer(caller.server, ask, asked.wait_s, show)


@router.post("/viewings/{viewing_id}/edits", status_code=201)
def edit_moment(caller: Anyone, viewing_id: str, new: NewEdit, idempotency: NewThing) -> Edit:
    """Keep, drop, trim or add a moment, or write a note on it. Edits outrank scores in every later reel."""
    catalog, viewing = caller.server.catalog, caller.viewing(viewing_id)
    duration_s, was = catalog.get(VideoRecord, viewing.video_id).duration_s, new.was or new
    if new.start_s >= duration_s:
        raise InputError(f"The video ends at {duration_s:g} s; give a stretch inside it.")
    edit = EditRecord(
        id=idempotency.id,
        viewing_id=viewing.id,
        **new.model_dump(exclude={"was"}),
        was_start_s=was.start_s,
        was_end_s=was.end_s,
    )
    with catalog.transaction(viewing.viewer_id):
        if earlier := idempotency.earlier(EditRecord, new):
            return _view(earlier)
        log = viewings.edits_of(catalog, viewing.id)
        if len(log) >= MAX_EDITS:
            raise LimitError(f"A viewing takes {MAX_EDITS:,} edits; delete some.")
        _index_notes(caller.server, viewing, [*log, catalog.add(edit)])
    return _view(edit)


@router.get("/viewings/{viewing_id}/edits")
def list_edits(caller: Anyone, viewing_id: str, pager: Paging) -> Page[Edit]:
    found = viewings.list_edits(caller.server.catalog, *pager.window, caller.viewing(viewing_id).id)
    return pager.page(found, partial(map, _view))


@router.delete("/viewings/{viewing_id}/edits/{edit_id}", status_code=204)
async def undo_edit(caller: Anyone, viewing_id: str, edit_id: str) -> None:
    catalog = caller.server.catalog

    def rows() -> None:
        viewing = caller.viewing(viewing_id)
        with catalog.transaction(viewing.viewer_id):
            if not viewings.delete_edit(catalog, viewing.id, edit_id):
                raise not_found("edit")
            _index_notes(caller.server, viewing, viewings.edits_of(catalog, viewing.id))

    await erasure.delete(caller.server, rows)


def _index_notes(server: Server, viewing: ViewingRecord, log: list[EditRecord]) -> None:
    notes = [Cue(kept.start_s, kept.end_s, kept.note) for kept in fold(log).kept]
    search.index(server.catalog, "note", viewing.video_id, viewing.id, notes)


def _view(edit: EditRecord) -> Edit:
    return Edit.model_validate(edit, from_attributes=True)
