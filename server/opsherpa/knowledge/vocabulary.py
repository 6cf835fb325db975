"""The shipped word lists: synonyms across English and Chinese, filler, other platforms."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from opsherpa.inputs.yaml_data import parse_yaml_as_text
from opsherpa.knowledge.tokens import terms
from opsherpa.locations import data_root

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Vocabulary:
    # Each phrase's terms, mapped to those of every phrase that means the same, itself included.
    synonyms: dict[Phrase, tuple[Phrase, ...]]
    filler: frozenset[str]
    ubiquitous: frozenset[str]
    other_platforms: frozenset[str]
    ascend_terms: frozenset[str]


@cache
def vocabulary() -> Vocabulary:
    synonyms: dict[Phrase, tuple[Phrase, ...]] = {}
    for group in _load("glossary.yaml"):
        phrases = tuple(dict.fromkeys(tuple(terms(text, with_parts=False)) for text in group))
        synonyms |= dict.fromkeys(phrases, phrases)
    lists = {name: frozenset(words.split()) for name, words in _load("query-words.yaml").items()}
    return Vocabulary(synonyms, **lists)


def _load(name: str) -> Any:
    return parse_yaml_as_text((data_root() / "knowledge" / name).read_text(encoding="utf-8"))
