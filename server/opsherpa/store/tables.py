"""The current tables. A change here needs a migration; a test compares the two."""

import sqlalchemy as sa

REVISION = "0001"

metadata = sa.MetaData()

gaps = sa.Table(
    "gaps",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("kind", sa.String(32), nullable=False),
    sa.Column("family", sa.String(64)),
    sa.Column("status", sa.String(16), nullable=False),
    sa.Column("count", sa.Integer, nullable=False),
    sa.Column("first_seen", sa.DateTime, nullable=False),
    sa.Column("last_seen", sa.DateTime, nullable=False),
)

# One row each time a gap is met, so that gaps can be regrouped without losing anything.
gap_events = sa.Table(
    "gap_events",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("gap_id", sa.String(32), sa.ForeignKey("gaps.id"), nullable=False, index=True),
    sa.Column("seen", sa.DateTime, nullable=False),
    sa.Column("origin", sa.String(32), nullable=False),
    sa.Column("query", sa.Text, nullable=False),
    sa.Column("family", sa.String(64)),
    sa.Column("soc", sa.String(64)),
    sa.Column("note", sa.Text),
)
