"""Counting a gap on the way to an answer, which a broken store must not prevent."""

from pydantic import BaseModel, Field

from opsherpa.errors import StoreError
from opsherpa.gaps.model import Question
from opsherpa.tools.context import Context


class GapCount(BaseModel):
    id: str
    count: int | None = Field(description="How often it was met. Null if it could not be saved.")
    saved: bool


def count_gap(context: Context, question: Question) -> tuple[GapCount, list[str]]:
    """The count, and a warning if it was not saved."""
    from opsherpa.gaps.counter import record

    try:
        count = record(context.services.database(), question)
    except StoreError as error:
        return GapCount(id=question.gap_id, count=None, saved=False), [
            f"The gap was not saved. {error}"
        ]
    return GapCount(id=question.gap_id, count=count, saved=True), []
