"""The tables of the first release, whose SQLite catalogs are taken to be at this revision."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy import BigInteger, Boolean, Double, Integer, LargeBinary, Text

revision = "0001"
down_revision = None

INDEXES = {
    "viewers_by_model": "viewers (model_id)",
    "videos_by_uploader": "videos (uploader_id)",
    "videos_by_transcript": "videos (transcript_id)",
    "grants_by_viewer": "grants (viewer_id)",
    "viewings_by_video": "viewings (video_id)",
    "viewings_by_viewer": "viewings (viewer_id)",
    "edits_by_viewing": "edits (viewing_id)",
    "jobs_by_video": "jobs (video_id, kind)",
    "jobs_by_viewer": "jobs (viewer_id, kind)",
    "jobs_by_viewing": "jobs (viewing_id, kind)",
    "jobs_by_parent": "jobs (parent_id)",
    "jobs_by_kind": "jobs (kind)",
    "jobs_unfinished": "jobs (status) WHERE status = 'queued'",
    "jobs_by_expiry": "jobs (expires_at) WHERE expires_at IS NOT NULL",
    "needs_by_needed": "needs (needed_id)",
    "passages_by_video": "passages (video_id, kind)",
    "passages_by_viewing": "passages (viewing_id, kind)",
}
SQLITE_SEARCH = (
    """CREATE VIRTUAL TABLE passage_index USING fts5 (
        terms, content = passages, content_rowid = seq, tokenize = 'porter unicode61 remove_diacritics 2'
    )""",
    """CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
        INSERT INTO passage_index (rowid, terms) VALUES (new.seq, new.terms);
    END""",
    """CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN
        INSERT INTO passage_index (passage_index, rowid, terms) VALUES ('delete', old.seq, old.terms);
    END""",
)
# PostgreSQL's own `english` drops common words, and a hit must hold every word.
POSTGRESQL_SEARCH = (
    "CREATE TEXT SEARCH DICTIONARY stems (TEMPLATE = snowball, LANGUAGE = english)",
    "CREATE TEXT SEARCH CONFIGURATION every_word (COPY = simple)",
    "ALTER TEXT SEARCH CONFIGURATION every_word ALTER MAPPING REPLACE simple WITH stems",
    "ALTER TABLE passages ADD words tsvector GENERATED ALWAYS AS (to_tsvector('every_word', terms)) STORED",
    "CREATE INDEX passage_index ON passages USING gin (words)",
)


def upgrade() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    _create_library()
    _create_viewings()
    _create_jobs()
    for table, column in (("viewers", "model_id"), ("videos", "transcript_id")):
        op.execute(
            f"ALTER TABLE {table} ADD {column} TEXT "
            "REFERENCES jobs (id) ON DELETE SET NULL DEFERRABLE INITIALLY DEFERRED"
        )
    op.execute("CREATE UNIQUE INDEX viewers_by_name ON viewers (lower(name))")
    for name, columns in INDEXES.items():
        op.execute(f"CREATE INDEX {name} ON {columns}")
    for statement in SQLITE_SEARCH if is_sqlite else POSTGRESQL_SEARCH:
        op.execute(statement)


def _create_library() -> None:
    op.create_table(
        "viewers",
        *_record(),
        # So that `lower` folds the same letters as SQLite's, whatever the database's locale.
        *_required(name=Text().with_variant(Text(collation="C"), "postgresql"), shares_data=Boolean),
        sa.Column("token_hash", Text, unique=True),
    )
    op.create_table(
        "videos",
        *_record(),
        *_required(title=Text, duration_s=Double, filename=Text, size_bytes=BigInteger, media_type=Text),
        *_required(has_video=Boolean, playable=Boolean),
        sa.Column("youtube_id", Text),
        sa.Column("uploader_id", Text, sa.ForeignKey("viewers.id", ondelete="SET NULL")),
    )
    op.create_table(
        "grants", _part_of("viewer"), _part_of("video"), sa.PrimaryKeyConstraint("video_id", "viewer_id")
    )
    op.create_table(
        "idempotency",
        sa.Column("id", Text, primary_key=True),
        *_required(fingerprint=Text, created_at=Double),
    )


def _create_viewings() -> None:
    op.create_table(
        "viewings", *_record(), _part_of("video"), _part_of("viewer"), *_required(interval_s=Double)
    )
    op.create_table(
        "playback_events",
        _seq(),
        _part_of("viewing"),
        *_required(live=Boolean, time_s=Double, kind=Text, video_s=Double),
        sa.Column("id", Text),
        sa.Column("speed", Double),
        sa.UniqueConstraint("viewing_id", "live", "id"),
    )
    op.create_table(
        "edits",
        *_record(),
        _part_of("viewing"),
        *_required(action=Text, start_s=Double, end_s=Double, was_start_s=Double, was_end_s=Double),
        sa.Column("note", Text),
    )
    op.create_table(
        "ratings",
        _part_of("viewing"),
        *_required(start_s=Double, end_s=Double, rating=Integer),
        sa.PrimaryKeyConstraint("viewing_id", "start_s"),
    )
    op.create_table(
        "passages",
        _seq(),
        _part_of("video"),
        _part_of("viewing", nullable=True),
        *_required(kind=Text, start_s=Double, end_s=Double, text=Text, terms=Text),
    )


def _create_jobs() -> None:
    op.create_table(
        "jobs",
        *_record(),
        *(_part_of(owner, nullable=True) for owner in ("video", "viewer", "viewing")),
        sa.Column("parent_id", Text, sa.ForeignKey("jobs.id", ondelete="CASCADE")),
        *_required(kind=Text, pooled=Boolean, status=Text, message=LargeBinary),
        sa.Column("error", Text),
        sa.Column("retry_after", Double),
        sa.Column("expires_at", Double),
    )
    op.create_table(
        "needs", _part_of("job"), *_required(needed_id=Text), sa.PrimaryKeyConstraint("job_id", "needed_id")
    )
    op.create_table("trash", *_required(folder=Text, id=Text, private=Boolean))


def _seq() -> sa.Column[int]:
    return sa.Column("seq", BigInteger().with_variant(Integer(), "sqlite"), primary_key=True)


def _record() -> tuple[sa.Column[Any], ...]:
    return _seq(), sa.Column("id", Text, nullable=False, unique=True), *_required(created_at=Double)


def _required(**kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name, kind in kinds.items()]


def _part_of(owner: str, *, nullable: bool = False) -> sa.Column[str]:
    return sa.Column(
        f"{owner}_id", Text, sa.ForeignKey(f"{owner}s.id", ondelete="CASCADE"), nullable=nullable
    )
