"""What a gap is, and when two questions are the same one."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

# Room for a pasted error log.
MAX_QUERY_CHARACTERS = 20_000

GapKind = Literal[
    "guide_missing", "guide_skeleton", "family_missing", "no_shelf_code", "page_wrong", "unhelpful"
]
GapStatus = Literal["open", "resolved"]


@dataclass(frozen=True)
class Question:
    """One occasion on which somebody lacked an answer."""

    query: str
    origin: str
    kind: GapKind = "guide_missing"
    family: str = ""
    soc: str = ""
    note: str = ""

    @property
    def gap_id(self) -> str:
        """The same in every process. Letter case, spacing and punctuation do not matter."""
        text = unicodedata.normalize("NFKC", self.query).casefold()
        words = re.findall(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+", text) or text.split()
        return "gap-" + hashlib.sha256(" ".join([self.kind, *words]).encode()).hexdigest()[:12]


class Gap(BaseModel):
    id: str
    family: str | None
    kind: GapKind
    count: int = Field(description="How often it was met.")
    status: GapStatus
    queries: list[str] = Field(description="Its commonest wordings.")
    first_seen: str = Field(description="UTC, ISO 8601.")
    last_seen: str
    notes: list[str] = Field([], description="The latest notes given to gap_log.")
