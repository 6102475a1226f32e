"""Each viewer's balance of EEG and words, and the job that set it."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.execute("ALTER TABLE viewers ADD favours TEXT")
    op.execute(
        "ALTER TABLE viewers ADD comparison_id TEXT "
        "REFERENCES jobs (id) ON DELETE SET NULL DEFERRABLE INITIALLY DEFERRED"
    )
    op.execute("CREATE INDEX viewers_by_comparison ON viewers (comparison_id)")
