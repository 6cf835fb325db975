"""Ranking pages for a question, and deciding whether the best one answers it."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from opsherpa.knowledge.pages import Page, Section
from opsherpa.knowledge.question import Concept, Question
from opsherpa.knowledge.tokens import terms

Status = Literal["answered", "weak", "unanswered"]

# Shares of the question's weight. A raw score cannot decide: it grows with the question's length.
ANSWERED_COVERAGE = 0.7
ANSWERED_FOCUS = 0.6
ANSWERED_TOPIC = 0.45
WEAK_COVERAGE = 0.25
# A question whose words stand on about a third of all pages is too vague to have one answer.
_LEAST_WEIGHT = 1.4
# What a concept counts for when the page has it, but away from its topic and its best section.
_ELSEWHERE = 0.6
_SHORT_QUESTION = 4
_SHORT_LINE = 8
# That of a word on about one page in twenty.
_RARE_WEIGHT = 2.9


class PageTerms:
    """A page's terms, counted by where they stand."""

    def __init__(self, page: Page) -> None:
        meta = page.meta
        self.page = page
        self.title = Counter(terms(f"{meta.title}\n{meta.title_zh}\n{page.id}"))
        self.lines = [Counter(terms(line)) for line in page.search_fields]
        self.topic: Counter[str] = sum(self.lines, Counter())
        self.sections = [Counter(terms(section.text)) for section in page.sections]
        self.body: Counter[str] = sum(self.sections, Counter())
        self.paragraphs = [Counter(terms(text)) for text in page.text.split("\n\n")]
        self.in_tables = Counter(terms("\n".join(re.findall(r"^\|.*", page.body, re.M))))


@dataclass(frozen=True)
class Match:
    page: Page
    section: Section
    score: float
    # The share of the question that stands anywhere in the page, in its search fields, and in one
    # line or paragraph of it (taken with the title).
    coverage: float
    topic: float
    focus: float
    missing: tuple[Concept, ...]
    # Concepts that the page explains, and does not merely mention.
    explained: tuple[Concept, ...]
    on_topic: tuple[Concept, ...]
    other_chip: bool
    # Whether the title has a word of the question, the search fields have a rare one, or an alias
    # or symptom is little else than the question.
    headline: bool


def match_page(question: Question, page: PageTerms) -> Match:
    concepts = question.concepts
    total = sum(concept.weight for concept in concepts)
    chips = page.page.architectures
    # A page for the asker's chip need not name it. Nor need a page for every chip, if the chip is
    # only the setting of a longer question; in a short one it is the subject.
    general = not chips and len(concepts) > _SHORT_QUESTION
    implied = {c for c in concepts if c.architectures and (general or c.architectures & chips)}
    titled = {concept for concept in concepts if _count(concept, page.title)}
    # A chip named anywhere in the search fields is the setting of every passage.
    setting = titled | {c for c in concepts if c.architectures and _count(c, page.topic)}
    asked = [c for c in concepts if c not in implied or _count(c, page.topic)] or list(concepts)
    asked_weight = sum(concept.weight for concept in asked)

    in_page = [c for c in concepts if _count(c, page.topic) or _count(c, page.body)]
    held = [concept for concept in in_page if concept in asked]

    def share(counts: Counter[str], given: Collection[Concept] = ()) -> float:
        return sum(c.weight for c in held if c in given or _count(c, counts)) / asked_weight

    def density(counts: Counter[str]) -> float:
        return sum(c.weight * _saturate(_count(c, counts), 0.3) for c in in_page)

    best = max(range(len(page.sections)), key=lambda number: density(page.sections[number]))
    score = covered = 0.0
    missing, explained, on_topic = [], [], []
    for concept in concepts:
        in_topic, in_body = _count(concept, page.topic), _count(concept, page.body)
        mentions = 3 * _count(concept, page.title) + 1.5 * in_topic + 0.4 * in_body
        score += concept.weight * _saturate(mentions + 0.4 * (concept in implied), 1.5)
        if in_topic:
            on_topic.append(concept)
        if in_topic or in_body > 2 or _count(concept, page.in_tables):
            explained.append(concept)
        if concept not in asked:
            continue
        if in_topic or _count(concept, page.sections[best]):
            covered += concept.weight
        elif in_body:
            covered += concept.weight * _ELSEWHERE
        else:
            missing.append(concept)
            if concept.pieces:
                pieces = sum(piece in page.topic for piece in concept.pieces)
                score += 0.3 * concept.weight * pieces / len(concept.pieces)
    # Concepts that meet in one symptom line or one section count for more than scattered ones.
    together = 0.35 * max(map(share, page.lines)) + 0.15 * share(page.sections[best])
    known_code = any(concept.is_error_code for concept in on_topic)
    other_chip = any(concept.architectures for concept in concepts) and bool(chips) and not implied
    return Match(
        page.page,
        page.page.sections[best],
        (score / total + together + 0.5 * known_code)
        * (0.6 if other_chip or any(c.is_name for c in missing) else 1),
        covered / asked_weight,
        share(page.topic),
        max(share(passage, setting) for passage in page.lines + page.paragraphs),
        tuple(missing),
        tuple(explained),
        tuple(on_topic),
        other_chip,
        bool(titled)
        or any(concept.weight >= _RARE_WEIGHT for concept in on_topic)
        or any(share(line) > 0.99 and len(line) <= _SHORT_LINE for line in page.lines),
    )


def decide(question: Question, best: Match | None) -> Status:
    if best is None:
        return "unanswered"
    if not question.other_platform and _answers(question, best):
        return "answered"
    held = len(question.concepts) - len(best.missing)
    return "weak" if best.coverage >= (WEAK_COVERAGE if held > 1 else 0.5) else "unanswered"


def _answers(question: Question, best: Match) -> bool:
    concepts = question.concepts
    # A pasted log is mostly noise around its code.
    if any(concept.is_error_code for concept in best.on_topic):
        return True
    # A page about another API, code or chip is a look-alike, however many words it shares.
    if best.other_chip or any(concept.is_name or concept.architectures for concept in best.missing):
        return False
    if all(concept.is_name for concept in concepts):
        return len(best.explained) == len(concepts)
    # One or two words turn up on many pages in passing.
    on_topic = (
        best.topic >= ANSWERED_TOPIC if len(concepts) > 2 else best.topic > 0.99 and best.headline
    )
    one_passage_has_it_all = best.focus > 0.99 and len(concepts) > 2
    return (
        sum(concept.weight for concept in concepts) >= _LEAST_WEIGHT
        and best.coverage >= ANSWERED_COVERAGE
        and best.focus >= ANSWERED_FOCUS
        and (on_topic or one_passage_has_it_all)
    )


def _count(concept: Concept, counts: Counter[str]) -> int:
    total = 0
    for spelling in concept.spellings:
        if spelling[0] in counts:  # Most are absent, and this is the search's inner loop.
            total += min(counts[term] for term in spelling)
    return total


def _saturate(count: float, half: float) -> float:
    return count / (count + half)
