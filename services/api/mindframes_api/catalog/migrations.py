"""The catalog's schema, as the steps that lead to it. Its version is the number of steps applied.

A released step never changes: add another.
"""

import sqlite3

from mindframes_shared.domain.errors import InputError

STEPS = (
    """
    CREATE TABLE viewers (
        seq INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        created_at REAL NOT NULL,
        name TEXT NOT NULL UNIQUE COLLATE NOCASE,
        shares_data INTEGER NOT NULL,
        token_hash TEXT UNIQUE,
        model_id TEXT REFERENCES jobs (id) ON DELETE SET NULL
    );
    CREATE INDEX viewers_by_model ON viewers (model_id);

    CREATE TABLE videos (
        seq INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        created_at REAL NOT NULL,
        title TEXT NOT NULL,
        duration_s REAL NOT NULL,
        filename TEXT NOT NULL,
        size_bytes INTEGER NOT NULL,
        media_type TEXT NOT NULL,
        has_video INTEGER NOT NULL,
        playable INTEGER NOT NULL,
        youtube_id TEXT,
        uploader_id TEXT REFERENCES viewers (id) ON DELETE SET NULL,
        transcript_id TEXT REFERENCES jobs (id) ON DELETE SET NULL
    );
    CREATE INDEX videos_by_uploader ON videos (uploader_id);
    CREATE INDEX videos_by_transcript ON videos (transcript_id);

    CREATE TABLE grants (
        viewer_id TEXT NOT NULL REFERENCES viewers (id) ON DELETE CASCADE,
        video_id TEXT NOT NULL REFERENCES videos (id) ON DELETE CASCADE,
        PRIMARY KEY (video_id, viewer_id)
    );
    CREATE INDEX grants_by_viewer ON grants (viewer_id);

    CREATE TABLE viewings (
        seq INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        created_at REAL NOT NULL,
        video_id TEXT NOT NULL REFERENCES videos (id) ON DELETE CASCADE,
        viewer_id TEXT NOT NULL REFERENCES viewers (id) ON DELETE CASCADE,
        interval_s REAL NOT NULL
    );
    CREATE INDEX viewings_by_video ON viewings (video_id);
    CREATE INDEX viewings_by_viewer ON viewings (viewer_id);

    -- `live` events are in Unix time and go with a live recording; the others go with an uploaded one.
    CREATE TABLE playback_events (
        seq INTEGER PRIMARY KEY,
        viewing_id TEXT NOT NULL REFERENCES viewings (id) ON DELETE CASCADE,
        live INTEGER NOT NULL,
        id TEXT,
        time_s REAL NOT NULL,
        kind TEXT NOT NULL,
        video_s REAL NOT NULL,
        speed REAL,
        UNIQUE (viewing_id, live, id)
    );

    CREATE TABLE edits (
        seq INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        created_at REAL NOT NULL,
        viewing_id TEXT NOT NULL REFERENCES viewings (id) ON DELETE CASCADE,
        action TEXT NOT NULL,
        start_s REAL NOT NULL,
        end_s REAL NOT NULL,
        was_start_s REAL NOT NULL,
        was_end_s REAL NOT NULL,
        note TEXT
    );
    CREATE INDEX edits_by_viewing ON edits (viewing_id);

    CREATE TABLE ratings (
        viewing_id TEXT NOT NULL REFERENCES viewings (id) ON DELETE CASCADE,
        start_s REAL NOT NULL,
        end_s REAL NOT NULL,
        rating INTEGER NOT NULL,
        PRIMARY KEY (viewing_id, start_s)
    );

    -- Recordings, reels and models are jobs too. `status` is 'queued', 'done' or 'failed'.
    CREATE TABLE jobs (
        seq INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        created_at REAL NOT NULL,
        kind TEXT NOT NULL,
        video_id TEXT REFERENCES videos (id) ON DELETE CASCADE,
        viewer_id TEXT REFERENCES viewers (id) ON DELETE CASCADE,
        viewing_id TEXT REFERENCES viewings (id) ON DELETE CASCADE,
        -- A job that is only a view of another goes when that one does.
        parent_id TEXT REFERENCES jobs (id) ON DELETE CASCADE,
        -- Drawn from many viewers, so for the owner's eyes alone.
        pooled INTEGER NOT NULL,
        status TEXT NOT NULL,
        error TEXT,
        retry_after REAL,
        expires_at REAL,
        message BLOB NOT NULL
    );
    CREATE INDEX jobs_by_video ON jobs (video_id, kind);
    CREATE INDEX jobs_by_viewer ON jobs (viewer_id, kind);
    CREATE INDEX jobs_by_viewing ON jobs (viewing_id, kind);
    CREATE INDEX jobs_by_parent ON jobs (parent_id);
    CREATE INDEX jobs_by_kind ON jobs (kind);
    CREATE INDEX jobs_unfinished ON jobs (status) WHERE status = 'queued';
    CREATE INDEX jobs_by_expiry ON jobs (expires_at) WHERE expires_at IS NOT NULL;

    CREATE TABLE needs (
        job_id TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
        needed_id TEXT NOT NULL,
        PRIMARY KEY (job_id, needed_id)
    );
    CREATE INDEX needs_by_needed ON needs (needed_id);

    -- Folders are removed only if listed here, so a lost catalog cannot take the files with it.
    -- Viewers and viewings have no folders, and are listed for what else must follow their going.
    -- What is `private` was deleted, and did not just expire: Redis and the logs must forget it too.
    CREATE TABLE trash (folder TEXT NOT NULL, id TEXT NOT NULL, private INTEGER NOT NULL);
    CREATE TRIGGER viewer_erased BEFORE DELETE ON viewers BEGIN
        INSERT INTO trash VALUES ('viewers', old.id, 1);
        -- Which pieces were cut tells what held the viewer.
        INSERT INTO trash SELECT 'videos', video_id || '/pieces', 1 FROM grants WHERE viewer_id = old.id;
    END;
    CREATE TRIGGER video_deleted AFTER DELETE ON videos BEGIN
        INSERT INTO trash VALUES ('videos', old.id, 0);
    END;
    CREATE TRIGGER job_deleted AFTER DELETE ON jobs BEGIN
        INSERT INTO trash VALUES ('jobs', old.id, coalesce(old.expires_at > strftime('%s') + 1, 1));
        DELETE FROM jobs
            WHERE expires_at IS NOT NULL AND id IN (SELECT job_id FROM needs WHERE needed_id = old.id);
    END;
    CREATE TRIGGER viewing_deleted AFTER DELETE ON viewings BEGIN
        INSERT INTO trash VALUES ('viewings', old.id, 1);
        DELETE FROM jobs WHERE video_id = old.video_id AND pooled;
    END;

    CREATE TABLE idempotency (id TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, created_at REAL NOT NULL);

    CREATE TABLE passages (
        seq INTEGER PRIMARY KEY,
        kind TEXT NOT NULL,
        video_id TEXT NOT NULL REFERENCES videos (id) ON DELETE CASCADE,
        viewing_id TEXT REFERENCES viewings (id) ON DELETE CASCADE,
        start_s REAL NOT NULL,
        end_s REAL NOT NULL,
        text TEXT NOT NULL,
        -- What the index sees: see catalog/search.py.
        terms TEXT NOT NULL
    );
    CREATE INDEX passages_by_video ON passages (video_id, kind);
    CREATE INDEX passages_by_viewing ON passages (viewing_id, kind);
    CREATE VIRTUAL TABLE passage_index USING fts5 (
        terms, content = passages, content_rowid = seq, tokenize = 'porter unicode61 remove_diacritics 2'
    );
    CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
        INSERT INTO passage_index (rowid, terms) VALUES (new.seq, new.terms);
    END;
    CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN
        INSERT INTO passage_index (passage_index, rowid, terms) VALUES ('delete', old.seq, old.terms);
    END;
    """,
    """
    -- See balance.py.
    ALTER TABLE viewers ADD COLUMN favours TEXT;
    ALTER TABLE viewers ADD COLUMN comparison_id TEXT REFERENCES jobs (id) ON DELETE SET NULL;
    CREATE INDEX viewers_by_comparison ON viewers (comparison_id);
    -- These name even the viewings that they could not use.
    CREATE TRIGGER judged_viewing_deleted AFTER DELETE ON viewings BEGIN
        DELETE FROM jobs WHERE viewer_id = old.viewer_id AND (
            kind IN ('EvaluateModels', 'CompareWithWords') OR (kind = 'TrainModel' AND status = 'failed')
        );
    END;
    """,
)


def migrate(connection: sqlite3.Connection, steps: tuple[str, ...] = STEPS) -> None:
    """Apply the steps that are missing, each whole or not at all."""
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > len(steps):
        raise InputError("The data folder was written by a newer MindFrames; upgrade this one.")
    for number, step in enumerate(steps[version:], version + 1):
        with connection:
            connection.executescript(f"BEGIN; {step}; PRAGMA user_version = {number};")
