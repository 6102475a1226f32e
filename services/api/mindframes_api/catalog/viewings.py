"""Viewings, with their playback logs, edits and ratings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Executable, bindparam, exists, func, or_, select

from mindframes_api.catalog.database import Catalog, as_records, given, paged
from mindframes_api.catalog.jobs import IS_RECORDING
from mindframes_api.catalog.records import EditRecord, ViewingRecord
from mindframes_api.catalog.tables import edits, jobs, playback_events, ratings, videos, viewers, viewings
from mindframes_shared.domain.timeline import PlaybackEvent

Rating = tuple[float, float, int]  # start, end, 1 to 5


@dataclass(frozen=True)
class NamedViewing:
    viewing: ViewingRecord
    viewer: str
    title: str


_NAMED = select(
    viewings,
    select(viewers.c.name).where(viewers.c.id == viewings.c.viewer_id).scalar_subquery(),
    select(videos.c.title).where(videos.c.id == viewings.c.video_id).scalar_subquery(),
)
_ONE_NAMED = _NAMED.where(viewings.c.id == bindparam("id"))


def named_viewing(catalog: Catalog, viewing_id: str) -> NamedViewing | None:
    return next(iter(_named(catalog, _ONE_NAMED, id=viewing_id)), None)


def list_viewings(
    catalog: Catalog, before: int, limit: int, video_id: str | None, viewer_id: str | None
) -> list[NamedViewing]:
    filters = given(video_id=video_id, viewer_id=viewer_id)
    return _named(catalog, _list(*filters), before=before, limit=limit, **filters)


@cache
def _list(*filters: str) -> Executable:
    return paged(_NAMED.where(*(viewings.c[name] == bindparam(name) for name in filters)), viewings)


def _named(catalog: Catalog, statement: Executable, **values: Any) -> list[NamedViewing]:
    rows = catalog.run(statement, **values)
    return [
        NamedViewing(one, *row[-2:]) for one, row in zip(as_records(ViewingRecord, rows), rows, strict=True)
    ]


_IS_VIEWERS = viewings.c.viewer_id == bindparam("viewer_id")
_IS_OF_VIDEO = viewings.c.video_id == bindparam("video_id")
_OF_VIEWER = select(viewings).where(_IS_VIEWERS).order_by(viewings.c.seq)


def viewings_of(catalog: Catalog, viewer_id: str) -> list[ViewingRecord]:
    """Oldest first."""
    return catalog.select(ViewingRecord, _OF_VIEWER, viewer_id=viewer_id)


_IS_RATED = exists().where(ratings.c.viewing_id == viewings.c.id)
_IS_LABELLED = or_(
    _IS_RATED,
    exists().where(edits.c.viewing_id == viewings.c.id),
    exists().where(playback_events.c.viewing_id == viewings.c.id, playback_events.c.kind == "mark"),
)
_NEWEST = select(viewings).order_by(viewings.c.seq.desc()).limit(bindparam("limit"))
_OWN_LABELLED = _NEWEST.where(_IS_VIEWERS, _IS_LABELLED)
_SHARING = select(viewers.c.id).where(viewers.c.shares_data, viewers.c.id != bindparam("viewer_id"))
_SHARED_LABELLED = _NEWEST.where(viewings.c.viewer_id.in_(_SHARING), _IS_LABELLED)


def labelled(catalog: Catalog, viewer_id: str, limit: int, *, by_others: bool = False) -> list[ViewingRecord]:
    """The latest with ratings, edits or marks, oldest first: the viewer's, or those that others share."""
    statement = _SHARED_LABELLED if by_others else _OWN_LABELLED
    return catalog.select(ViewingRecord, statement, viewer_id=viewer_id, limit=limit)[::-1]


_IS_RECORDED = exists().where(jobs.c.viewing_id == viewings.c.id, IS_RECORDING, jobs.c.status == "done")
_LATEST_OF_EACH = (
    select(func.max(viewings.c.seq)).where(_IS_OF_VIDEO, _IS_RECORDED).group_by(viewings.c.viewer_id)
)
_AUDIENCE = _NEWEST.where(viewings.c.seq.in_(_LATEST_OF_EACH.correlate(None)))


def audience_of(catalog: Catalog, video_id: str, limit: int) -> list[ViewingRecord]:
    """Each person's latest recorded viewing: somebody agreeing with themselves is no audience."""
    return catalog.select(ViewingRecord, _AUDIENCE, video_id=video_id, limit=limit)


_RATERS = (
    select(viewings.c.viewer_id).distinct().where(_IS_OF_VIDEO, _IS_RATED).order_by(viewings.c.viewer_id)
)


def raters_of(catalog: Catalog, video_id: str) -> list[str]:
    return [viewer_id for (viewer_id,) in catalog.run(_RATERS, video_id=video_id)]


_RATED_WITH_WORDS = (
    select(func.count())
    .select_from(viewings.join(videos))
    .where(_IS_VIEWERS, videos.c.transcript_id.is_not(None), _IS_RATED)
)


def count_rated_with_words(catalog: Catalog, viewer_id: str) -> int:
    return int(catalog.scalar(_RATED_WITH_WORDS, viewer_id=viewer_id))


_IS_IN_LOG: ColumnElement[bool] = (playback_events.c.viewing_id == bindparam("viewing_id")) & (
    playback_events.c.live == bindparam("live")
)
_LOG = (
    select(*playback_events.c["time_s", "kind", "video_s", "speed"])
    .where(_IS_IN_LOG)
    .order_by(playback_events.c.seq)
)
_DELETE_LOG = playback_events.delete().where(_IS_IN_LOG)


def playback_log(catalog: Catalog, viewing_id: str, *, live: bool) -> tuple[PlaybackEvent, ...]:
    return tuple(PlaybackEvent(*row) for row in catalog.run(_LOG, viewing_id=viewing_id, live=live))


def replace_playback_log(
    catalog: Catalog, viewing_id: str, events: Iterable[PlaybackEvent], *, live: bool
) -> None:
    rows = [{"viewing_id": viewing_id, "live": live, **vars(event)} for event in events]
    with catalog.transaction(viewing_id):
        catalog.run(_DELETE_LOG, viewing_id=viewing_id, live=live)
        catalog.insert_new(playback_events, rows)


# Only a player's events have ids.
_IS_ASSUMED = playback_events.c.id.is_(None)
_DELETE_ASSUMED = _DELETE_LOG.where(_IS_ASSUMED)
_DELETE_STALE = _DELETE_LOG.where(_IS_ASSUMED | (playback_events.c.time_s < bindparam("before_s")))
_COUNT_LOG = select(func.count()).where(_IS_IN_LOG)


def add_player_events(catalog: Catalog, viewing_id: str, events: Mapping[str, PlaybackEvent]) -> int:
    """By their ids, each once. They replace what was assumed for want of a player. Gives the log's length."""
    log = {"viewing_id": viewing_id, "live": True}
    with catalog.transaction(viewing_id):
        if events:
            catalog.run(_DELETE_ASSUMED, **log)
        catalog.insert_new(playback_events, [{"id": id_, **log, **vars(one)} for id_, one in events.items()])
        return int(catalog.scalar(_COUNT_LOG, **log))


def delete_stale_live_events(catalog: Catalog, viewing_id: str, before_s: float) -> None:
    """Left by a recording that failed. A player's recent events still hold: the video may have played on."""
    catalog.run(_DELETE_STALE, viewing_id=viewing_id, live=True, before_s=before_s)


_IS_EDIT_OF = edits.c.viewing_id == bindparam("viewing_id")
_EDITS = select(edits).where(_IS_EDIT_OF).order_by(edits.c.seq)
_EDITS_PAGE = paged(select(edits).where(_IS_EDIT_OF), edits)
_DELETE_EDIT = edits.delete().where(_IS_EDIT_OF, edits.c.id == bindparam("id")).returning(edits.c.id)


def edits_of(catalog: Catalog, viewing_id: str) -> list[EditRecord]:
    """Oldest first."""
    return catalog.select(EditRecord, _EDITS, viewing_id=viewing_id)


def list_edits(catalog: Catalog, before: int, limit: int, viewing_id: str) -> list[EditRecord]:
    return catalog.select(EditRecord, _EDITS_PAGE, before=before, limit=limit, viewing_id=viewing_id)


def delete_edit(catalog: Catalog, viewing_id: str, edit_id: str) -> bool:
    return bool(catalog.run(_DELETE_EDIT, viewing_id=viewing_id, id=edit_id))


_IS_RATING_OF = ratings.c.viewing_id == bindparam("viewing_id")
_RATINGS = select(*ratings.c["start_s", "end_s", "rating"]).where(_IS_RATING_OF).order_by(ratings.c.start_s)
_DELETE_RATINGS = ratings.delete().where(_IS_RATING_OF, ratings.c.start_s.in_(bindparam("ids")))


def ratings_of(catalog: Catalog, viewing_id: str) -> tuple[Rating, ...]:
    return tuple(map(tuple, catalog.run(_RATINGS, viewing_id=viewing_id)))


def rate(catalog: Catalog, viewing_id: str, changes: Sequence[tuple[float, float, int | None]]) -> None:
    """None takes a rating back. Of two for one interval, the later counts."""
    rows = {
        start_s: {"viewing_id": viewing_id, "start_s": start_s, "end_s": end_s, "rating": rating}
        for start_s, end_s, rating in changes
    }
    with catalog.transaction(viewing_id):
        catalog.run_for(_DELETE_RATINGS, rows, viewing_id=viewing_id)
        catalog.insert_new(ratings, [row for row in rows.values() if row["rating"]])


def everything_written(catalog: Catalog, viewing_id: str) -> dict[str, list[dict[str, Any]]]:
    """The viewing's rows as they are stored, by table."""
    return {
        table.name: [
            dict(zip(map(str, table.c.keys()), row, strict=True))
            for row in catalog.run(
                select(table).where(table.c.viewing_id == viewing_id).order_by(*table.primary_key)
            )
        ]
        for table in (playback_events, edits, ratings)
    }
