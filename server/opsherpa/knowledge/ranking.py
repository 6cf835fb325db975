"""Ranking pages for a question, and deciding whether the best one answers it."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from opsherpa.knowledge.pages import Page, Section
from opsherpa.knowledge.question import Concept, Question
from opsherpa.knowledge.tokens import terms

Status = Literal["answered", "weak", "unanswered"]

# Shares of the question's weight. A raw score cannot decide: it grows with the question's length.
ANSWERED_COVERAGE = 0.7
ANSWERED_TOPIC = 0.45
WEAK_COVERAGE = 0.35
# What a concept counts for when the page has it, but away from its topic and its best section.
_ELSEWHERE = 0.6


class PageTerms:
    """A page's terms, counted by where they stand."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.title = Counter(terms(f"{page.meta.title}\n{page.meta.title_zh}\n{page.id}"))
        self.lines = [Counter(terms(line)) for line in page.search_fields]
        self.topic: Counter[str] = sum(self.lines, Counter())
        self.sections = [Counter(terms(section.text)) for section in page.sections]
        self.body: Counter[str] = sum(self.sections, Counter())


@dataclass(frozen=True)
class Match:
    page: Page
    section: Section
    score: float
    coverage: float
    topic: float
    missing: tuple[Concept, ...]
    on_topic: tuple[Concept, ...]


def match_page(question: Question, page: PageTerms) -> Match:
    concepts = question.concepts
    total = sum(concept.weight for concept in concepts)

    def share(counts: Counter[str]) -> float:
        return sum(concept.weight for concept in concepts if _count(concept, counts)) / total

    def density(counts: Counter[str]) -> float:
        return sum(c.weight * _saturate(_count(c, counts), 0.3) for c in concepts)

    best = max(range(len(page.sections)), key=lambda number: density(page.sections[number]))
    score = covered = 0.0
    missing, on_topic = [], []
    for concept in concepts:
        in_topic, in_body = _count(concept, page.topic), _count(concept, page.body)
        mentions = 3 * _count(concept, page.title) + 1.5 * in_topic + 0.4 * in_body
        score += concept.weight * _saturate(mentions, 1.5)
        if in_topic:
            on_topic.append(concept)
        if in_topic or _count(concept, page.sections[best]):
            covered += concept.weight
        elif in_body:
            covered += concept.weight * _ELSEWHERE
        else:
            missing.append(concept)
            if concept.pieces:
                held = sum(piece in page.topic for piece in concept.pieces)
                score += 0.3 * concept.weight * held / len(concept.pieces)
    # Concepts that meet in one symptom line or one section count for more than scattered ones.
    together = 0.35 * max(map(share, page.lines)) + 0.15 * share(page.sections[best])
    known_code = any(concept.is_error_code for concept in on_topic)
    return Match(
        page.page,
        page.page.sections[best],
        score / total + together + 0.5 * known_code,
        covered / total,
        share(page.topic),
        tuple(missing),
        tuple(on_topic),
    )


def decide(question: Question, best: Match | None) -> Status:
    if best is None:
        return "unanswered"
    # A page about another API or another code is a look-alike, however many words it shares.
    wrong_code = any(concept.is_error_code for concept in best.missing)
    wrong_name = any(concept.is_identifier for concept in best.missing)
    # A pasted log is mostly noise around its code.
    known_code = any(concept.is_error_code for concept in best.on_topic)
    look_up = all(concept.is_identifier or concept.is_error_code for concept in question.concepts)
    covers = best.coverage >= ANSWERED_COVERAGE and (best.topic >= ANSWERED_TOPIC or look_up)
    if not question.other_platform and (
        known_code or (covers and not wrong_code and not wrong_name)
    ):
        return "answered"
    return "weak" if best.coverage >= WEAK_COVERAGE else "unanswered"


def _count(concept: Concept, counts: Counter[str]) -> int:
    return sum(min(counts.get(term, 0) for term in spelling) for spelling in concept.spellings)


def _saturate(count: float, half: float) -> float:
    return count / (count + half)
