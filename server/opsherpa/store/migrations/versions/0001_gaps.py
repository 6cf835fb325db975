"""Gaps and their events."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "gaps",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("kind", sa.String(32), nullable=False),
        sa.Column("family", sa.String(64)),
        sa.Column("status", sa.String(16), nullable=False),
        sa.Column("count", sa.Integer, nullable=False),
        sa.Column("first_seen", sa.DateTime, nullable=False),
        sa.Column("last_seen", sa.DateTime, nullable=False),
    )
    op.create_table(
        "gap_events",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("gap_id", sa.String(32), sa.ForeignKey("gaps.id"), nullable=False, index=True),
        sa.Column("seen", sa.DateTime, nullable=False),
        sa.Column("origin", sa.String(32), nullable=False),
        sa.Column("query", sa.Text, nullable=False),
        sa.Column("family", sa.String(64)),
        sa.Column("soc", sa.String(64)),
        sa.Column("note", sa.Text),
    )
