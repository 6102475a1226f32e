"""Full-text search over titles, transcripts, moments and notes.

Text is split and folded here, so the two databases differ only in their stemmers and in how they rank.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, Literal

from sqlalchemy import ColumnElement, Select, bindparam, case, column, func, literal_column, select, table

from mindframes_api.catalog.database import Catalog
from mindframes_api.catalog.tables import grants, passages, videos, viewings
from mindframes_shared.domain.timeline import Cue
from mindframes_shared.formats.text import UNSPACED, join_lines

Kind = Literal["title", "transcript", "moment", "note"]

# Subtitles break lines anywhere, so neighbours are joined: words said together are then found together.
PASSAGE_S = 15
MAX_QUERY_WORDS = 16
MAX_TERM_CHARACTERS = 200  # PostgreSQL takes 2,046 bytes
# Ranking reads every match. A query that matches more than this is ranked among its newest matches.
MAX_RANKED = 3000

# These scripts have no spaces, so each character is indexed as a word, and searched for in phrases.
_UNSPACED = re.compile(f"([{UNSPACED}])")
_LATIN_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_TERM = re.compile(rf"[^\W_]{{1,{MAX_TERM_CHARACTERS}}}")

_OF_VIDEO = passages.c.kind == bindparam("kind"), passages.c.video_id == bindparam("video_id")
_DELETE_OF_VIDEO = passages.delete().where(*_OF_VIDEO, passages.c.viewing_id.is_(None))
_DELETE_OF_VIEWING = passages.delete().where(*_OF_VIDEO, passages.c.viewing_id == bindparam("viewing_id"))
_INSERT = passages.insert().inline()


def index(catalog: Catalog, kind: Kind, video_id: str, viewing_id: str | None, cues: Iterable[Cue]) -> None:
    """Replace the passages of one kind, for a video or for one viewing of it."""
    owner = {"kind": kind, "video_id": video_id, "viewing_id": viewing_id}
    rows = [
        owner | {"start_s": cue.start_s, "end_s": cue.end_s, "text": cue.text, "terms": terms_of(cue.text)}
        for cue in cues
        if cue.text
    ]
    with catalog.transaction(viewing_id or video_id):
        catalog.run(_DELETE_OF_VIEWING if viewing_id else _DELETE_OF_VIDEO, **owner)
        catalog.run_many(_INSERT, rows)


def indexed_transcript(catalog: Catalog, video_id: str) -> tuple[Cue, ...]:
    statement = select(*passages.c["start_s", "end_s", "text"]).where(*_OF_VIDEO).order_by(passages.c.seq)
    return tuple(Cue(*row) for row in catalog.run(statement, kind="transcript", video_id=video_id))


def in_passages(transcript: Sequence[Cue]) -> Iterator[Cue]:
    first = 0
    for position, cue in enumerate(transcript):
        following = transcript[position + 1] if position + 1 < len(transcript) else None
        if following is None or following.end_s - transcript[first].start_s > PASSAGE_S:
            text = join_lines(cue.text for cue in transcript[first : position + 1])
            yield Cue(transcript[first].start_s, cue.end_s, text)
            first = position + 1


def terms_of(text: str) -> str:
    """Its words in lower case, without punctuation or the accents of Latin letters."""
    plain = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFKD", text).lower())
    return " ".join(_TERM.findall(_UNSPACED.sub(r" \1 ", unicodedata.normalize("NFC", plain))))


def search(catalog: Catalog, text: str, viewer_id: str | None, limit: int) -> list[dict[str, Any]]:
    """The best passages that hold every word, among what the viewer may see (None: everything).

    If none does, the last word is taken as half typed.
    """
    phrases, statement = phrases_of(text), _best(catalog.is_sqlite, viewer_id is not None)
    if not phrases:
        return []
    # Terms hold only letters and digits, so none is an operator.
    if catalog.is_sqlite:
        query, half_typed = " ".join(f'"{phrase}"' for phrase in phrases), " *"
    else:
        query, half_typed = " & ".join(phrase.replace(" ", " <-> ") for phrase in phrases), ":*"
    asked = {"viewer_id": viewer_id, "limit": limit}
    rows = catalog.run(statement, query=query, **asked) or catalog.run(
        statement, query=query + half_typed, **asked
    )
    names = statement.selected_columns.keys()
    return [dict(zip(names, row, strict=True)) for row in rows]


def phrases_of(text: str) -> list[str]:
    """The terms of each word or "quoted phrase"."""
    quoted = text.replace("\u201c", '"').replace("\u201d", '"').split('"')
    typed = [phrase for at, part in enumerate(quoted) for phrase in ([part] if at % 2 else part.split())]
    return list(filter(None, map(terms_of, typed)))[:MAX_QUERY_WORDS]


@cache
def _best(is_sqlite: bool, is_viewer: bool) -> Select[*tuple[Any, ...]]:
    # What a person wrote or kept counts for more than what was merely said.
    weight = case((passages.c.kind == "transcript", 1), else_=2)
    matches = _sqlite_matches(weight) if is_sqlite else _postgresql_matches(weight)
    found = (matches.where(_is_visible()) if is_viewer else matches).limit(MAX_RANKED).subquery()
    best = (
        select(found).order_by(found.c.score.desc(), found.c.seq.desc()).limit(bindparam("limit")).subquery()
    )
    return (
        select(*passages.c["kind", "video_id", "viewing_id", "start_s", "end_s", "text"], videos.c.title)
        .select_from(best.join(passages, passages.c.seq == best.c.seq).join(videos))
        .order_by(best.c.score.desc(), best.c.seq.desc())
    )


def _sqlite_matches(weight: ColumnElement[int]) -> Select[*tuple[Any, ...]]:
    words = table("passage_index", column("rowid"), column("rank"), column("passage_index"))
    return (
        select(words.c.rowid.label("seq"), (-words.c.rank * weight).label("score"))
        # The planner may reorder an inner join, and the index has to come first.
        .select_from(words.outerjoin(passages, passages.c.seq == words.c.rowid))
        .where(words.c.passage_index.match(bindparam("query")))
        .order_by(words.c.rowid.desc())
    )


def _postgresql_matches(weight: ColumnElement[int]) -> Select[*tuple[Any, ...]]:
    words: ColumnElement[Any] = literal_column("passages.words")
    query = func.to_tsquery(literal_column("'every_word'"), bindparam("query"))
    by_length = 1  # divided by the logarithm of the passage's length
    return (
        select(passages.c.seq, (func.ts_rank(words, query, by_length) * weight).label("score"))
        .where(words.op("@@", is_comparison=True)(query))
        .order_by(passages.c.seq.desc())
    )


def _is_visible() -> ColumnElement[bool]:
    viewer_id: ColumnElement[str] = bindparam("viewer_id")
    given = select(grants.c.video_id).where(grants.c.viewer_id == viewer_id)
    own = select(viewings.c.id).where(viewings.c.viewer_id == viewer_id)
    return case(
        (passages.c.viewing_id.is_(None), passages.c.video_id.in_(given)),
        else_=passages.c.viewing_id.in_(own),
    )
