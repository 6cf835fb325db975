"""Counting one more occurrence of a gap."""

from datetime import UTC, datetime

import sqlalchemy as sa

from opsherpa.gaps.model import Question
from opsherpa.store.database import Database
from opsherpa.store.tables import gap_events, gaps


def record(database: Database, question: Question) -> int:
    """Returns the gap's new count, once that is on disk."""
    now = datetime.now(UTC).replace(tzinfo=None)
    family = question.family or None
    with database.write() as connection:
        this_gap = gaps.c.id == question.gap_id
        count = 1 + (connection.scalar(sa.select(gaps.c["count"]).where(this_gap)) or 0)
        if count == 1:
            change: sa.Executable = gaps.insert().values(
                id=question.gap_id,
                kind=question.kind,
                family=family,
                status="open",
                count=count,
                first_seen=now,
                last_seen=now,
            )
        else:
            first_family = sa.func.coalesce(gaps.c.family, family)
            change = (
                gaps.update()
                .where(this_gap)
                .values(count=count, last_seen=now, family=first_family)
            )
        connection.execute(change)
        connection.execute(
            gap_events.insert().values(
                gap_id=question.gap_id,
                seen=now,
                origin=question.origin,
                query=question.query,
                family=family,
                soc=question.soc or None,
                note=question.note or None,
            )
        )
    return count
