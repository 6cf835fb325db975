"""Listing gaps, most often met first."""

import sqlalchemy as sa

from opsherpa.errors import shorten
from opsherpa.gaps.model import Gap, GapStatus
from opsherpa.store.database import Database
from opsherpa.store.tables import gap_events, gaps

_SAMPLES = 3
_SAMPLE_CHARACTERS = 400


def list_gaps(
    database: Database, status: GapStatus | None, family: str, limit: int, offset: int
) -> tuple[list[Gap], int]:
    """One page of the gaps that match, and how many match in all."""
    if not database.exists():
        return [], 0
    matching = sa.select(gaps)
    if status:
        matching = matching.where(gaps.c.status == status)
    if family:
        asked_under = sa.select(gap_events.c.gap_id).where(gap_events.c.family == family)
        matching = matching.where(gaps.c.id.in_(asked_under))
    ranked = matching.order_by(gaps.c["count"].desc(), gaps.c.last_seen.desc(), gaps.c.id)
    with database.read() as connection:
        total = connection.scalar(sa.select(sa.func.count()).select_from(matching.subquery()))
        rows = connection.execute(ranked.limit(limit).offset(offset)).mappings().all()
        return [_describe(connection, row) for row in rows], total or 0


def _describe(connection: sa.Connection, row: sa.RowMapping) -> Gap:
    def samples(column: sa.ColumnElement[str], *order: sa.ColumnElement[int]) -> list[str]:
        texts = (
            sa.select(column)
            .where(gap_events.c.gap_id == row["id"], column.is_not(None))
            .group_by(column)
            .order_by(*order)
            .limit(_SAMPLES)
        )
        return [shorten(text, _SAMPLE_CHARACTERS) for text in connection.scalars(texts)]

    return Gap(
        id=row["id"],
        family=row["family"],
        kind=row["kind"],
        count=row["count"],
        status=row["status"],
        queries=samples(gap_events.c.query, sa.func.count().desc(), sa.func.min(gap_events.c.id)),
        first_seen=f"{row['first_seen']:%Y-%m-%dT%H:%M:%SZ}",
        last_seen=f"{row['last_seen']:%Y-%m-%dT%H:%M:%SZ}",
        notes=samples(gap_events.c.note, sa.func.max(gap_events.c.id).desc()),
    )
