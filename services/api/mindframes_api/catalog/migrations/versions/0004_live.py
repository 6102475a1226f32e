"""The runs of relays, which were files. Provisional scores and cutting ahead are no longer jobs."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "relay_runs",
        sa.Column("recording_id", sa.Text, sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("stream", sa.Text, nullable=False),
        sa.Column("received", sa.BigInteger, nullable=False),
        sa.Column("reached_s", sa.Double, nullable=False),
        sa.Column("has_ended", sa.Boolean, nullable=False),
        sa.Column("heard_at", sa.Double, nullable=False),
    )
    # Once expired, they go with their files like any other job.
    op.execute(
        """
        WITH provisional AS (
            SELECT id FROM jobs WHERE kind IN ('ScoreViewing', 'CutAhead')
            AND viewing_id IS NULL AND parent_id IN (SELECT id FROM jobs WHERE kind = 'RecordLive')
        )
        UPDATE jobs SET status = 'failed', error = 'It was cancelled.', expires_at = 0
        WHERE id IN (SELECT id FROM provisional)
        OR id IN (SELECT job_id FROM needs JOIN provisional ON needed_id = provisional.id)
        """
    )
