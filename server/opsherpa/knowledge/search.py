"""Searching the pages as they are now."""

import re
import threading
from dataclasses import dataclass
from pathlib import Path

from opsherpa.errors import shorten
from opsherpa.knowledge.filters import Filters
from opsherpa.knowledge.index import Progress, SectionIndex
from opsherpa.knowledge.index_cache import open_index
from opsherpa.knowledge.library import Corpus
from opsherpa.knowledge.question import Question, read_question
from opsherpa.knowledge.ranking import Match, PageTerms, Status, decide, match_page
from opsherpa.knowledge.tokens import terms

_CANDIDATE_SECTIONS = 120
_EXCERPT_CHARACTERS = 320
# A hit that scores this far below the best one is noise.
_LEAST_RELATIVE_SCORE = 0.35
_CLOSE_SCORE = 0.9


@dataclass(frozen=True)
class Answer:
    status: Status
    question: Question
    matches: list[Match]


class Searcher:
    """Builds or loads the index on the first search, and again when the pages have changed."""

    def __init__(self, cache_folder: Path) -> None:
        self._cache_folder = cache_folder
        self._lock = threading.Lock()
        self._opened: tuple[str, SectionIndex, dict[str, PageTerms]] | None = None

    def search(self, corpus: Corpus, text: str, filters: Filters, progress: Progress) -> Answer:
        index, counted = self._open(corpus, progress)
        question = read_question(text, index.pages_with, len(corpus.pages))
        if not question.concepts:
            return Answer("unanswered", question, [])
        wanted = {
            term
            for concept in question.concepts
            for spelling in (*concept.spellings, concept.pieces)
            for term in spelling
        }
        # A filter may reject all of the best sections, so then every match is a candidate.
        candidates = index.candidates(wanted, _CANDIDATE_SECTIONS if filters == Filters() else None)
        named = corpus.find(text)
        matches = []
        for page_id in dict.fromkeys([*candidates, *([named.id] if named else [])]):
            page = corpus.pages[page_id]
            if filters.admit(page):
                if page_id not in counted:
                    counted[page_id] = PageTerms(page)
                matches.append(match_page(question, counted[page_id]))

        def is_named(match: Match) -> bool:
            return named is not None and match.page.id == named.id

        matches.sort(key=lambda match: (not is_named(match), -match.score, match.page.id))
        # Scores this close do not tell pages apart, so the one that answers goes first.
        close = [m for m in matches[:3] if m.score >= _CLOSE_SCORE * matches[0].score]
        for match in [m for m in close if is_named(m) or decide(question, m) == "answered"][:1]:
            matches.insert(0, matches.pop(matches.index(match)))
        best = matches[0] if matches else None
        status = "answered" if best and is_named(best) else decide(question, best)
        least = _LEAST_RELATIVE_SCORE * best.score if best else 0
        return Answer(status, question, [m for m in matches if m.score >= least and m.score > 0])

    def _open(
        self, corpus: Corpus, progress: Progress
    ) -> tuple[SectionIndex, dict[str, PageTerms]]:
        with self._lock:
            if self._opened is None or self._opened[0] != corpus.fingerprint:
                index = open_index(corpus, self._cache_folder, progress)
                self._opened = (corpus.fingerprint, index, {})
            return self._opened[1:]


def excerpt(question: Question, match: Match) -> str:
    """The matched section, from the sentence or table row that holds most of the question."""
    prose = re.sub(r"^(#+ .*|```.*|\|[-| :]+\|)$", "", match.section.text, flags=re.M)
    prose = re.sub(r"\[([^\]\n]*)\]\([^)\n]*\)", r"\1", prose)
    sentences = [s for s in re.split(r"(?<=[.。|])\n|(?<=\.) (?=[A-Z`])|\n\n", prose) if s.strip()]

    def weight(position: int) -> float:
        held = set(terms(sentences[position]))
        return sum(c.weight for c in question.concepts if any(map(held.issuperset, c.spellings)))

    start = max(range(len(sentences)), key=weight, default=0)
    text = " ".join(" ".join(sentences[start : start + 8]).split())
    return shorten(text or match.page.meta.title, _EXCERPT_CHARACTERS)
