"""Full-text search over titles, transcripts, moments and notes."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from mindframes_api.catalog.database import Catalog
from mindframes_shared.domain.timeline import Cue
from mindframes_shared.formats.text import UNSPACED, join_lines

Kind = Literal["title", "transcript", "moment", "note"]

# Subtitles break lines anywhere, so neighbours are joined: words said together are then found together.
PASSAGE_S = 15
MAX_QUERY_WORDS = 16
# Ranking reads every match. A query that matches more than this is ranked among its newest matches.
MAX_RANKED = 3000

# These scripts have no spaces, so each character is indexed as a word, and searched for in phrases.
_UNSPACED = re.compile(f"([{UNSPACED}])")


def index(catalog: Catalog, kind: Kind, video_id: str, viewing_id: str | None, cues: Iterable[Cue]) -> None:
    """Replace the passages of one kind, for a video or for one viewing of it."""
    owner = (kind, video_id, viewing_id)
    rows = [(*owner, cue.start_s, cue.end_s, cue.text, _terms(cue.text)) for cue in cues if cue.text]
    with catalog.transaction():
        catalog.run("DELETE FROM passages WHERE kind = ? AND video_id = ? AND viewing_id IS ?", *owner)
        catalog.db.executemany("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", rows)


def in_passages(transcript: Sequence[Cue]) -> Iterator[Cue]:
    first = 0
    for position, cue in enumerate(transcript):
        following = transcript[position + 1] if position + 1 < len(transcript) else None
        if following is None or following.end_s - transcript[first].start_s > PASSAGE_S:
            text = join_lines(cue.text for cue in transcript[first : position + 1])
            yield Cue(transcript[first].start_s, cue.end_s, text)
            first = position + 1


def has_transcript(catalog: Catalog, video_id: str) -> bool:
    """With words in it: that of a silent video is empty."""
    return bool(
        catalog.run("SELECT 1 FROM passages WHERE video_id = ? AND kind = 'transcript' LIMIT 1", video_id)
    )


def search(catalog: Catalog, text: str, viewer_id: str | None, limit: int) -> list[sqlite3.Row]:
    """The best passages that hold every word, among what the viewer may see (None: everything).

    If none does, the last word is taken as half typed.
    """
    query = as_query(text)
    if not query:
        return []
    return _best(catalog, query, viewer_id, limit) or _best(catalog, f"{query} *", viewer_id, limit)


def _best(catalog: Catalog, query: str, viewer_id: str | None, limit: int) -> list[sqlite3.Row]:
    # What a person wrote or kept counts for more than what was merely said.
    return catalog.run(
        """
        SELECT p.*, videos.title FROM (
            SELECT p.seq, passage_index.rank * iif(p.kind = 'transcript', 1, 2) AS weight
            FROM passage_index CROSS JOIN passages p ON p.seq = passage_index.rowid
            WHERE passage_index MATCH ?1 AND (?2 IS NULL OR iif(
                p.viewing_id IS NULL,
                p.video_id IN (SELECT video_id FROM grants WHERE viewer_id = ?2),
                p.viewing_id IN (SELECT id FROM viewings WHERE viewer_id = ?2)
            ))
            ORDER BY passage_index.rowid DESC LIMIT ?3
        ) AS found JOIN passages p USING (seq) JOIN videos ON videos.id = p.video_id
        ORDER BY weight, p.seq DESC LIMIT ?4
        """,
        *(query, viewer_id, MAX_RANKED, limit),
    )


def as_query(text: str) -> str:
    """Any text as an FTS5 query: each word or "quoted phrase" is a string, so none is an operator."""
    quoted = text.replace("\0", " ").replace("\u201c", '"').replace("\u201d", '"').split('"')
    phrases = [phrase for at, part in enumerate(quoted) for phrase in ([part] if at % 2 else part.split())]
    words = [_terms(phrase) for phrase in phrases if any(map(str.isalnum, phrase))]
    return " ".join(f'"{word.replace(chr(34), " ")}"' for word in words[:MAX_QUERY_WORDS])


def compact(catalog: Catalog) -> None:
    """Deleted words stay in the index until its parts are merged."""
    catalog.run("INSERT INTO passage_index (passage_index) VALUES ('optimize')")


def _terms(text: str) -> str:
    return _UNSPACED.sub(r" \1 ", unicodedata.normalize("NFKC", text))
