"""All the pages in a set of folders, kept in step with the files."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from opsherpa.errors import BadInputError, NotFoundError, did_you_mean, shorten
from opsherpa.inputs.access import FileAccess
from opsherpa.knowledge.pages import Page, load_page

_Stamp = tuple[Path, int, int, int]


@dataclass
class Corpus:
    """The pages at one moment, and why any file was left out."""

    pages: dict[str, Page] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    @cached_property
    def fingerprint(self) -> str:
        """Depends on content alone, so a fresh checkout of the same pages reuses the index."""
        digest = hashlib.sha256()
        for _, page in sorted(self.pages.items()):
            digest.update(f"{page.meta.model_dump_json()}\0{page.body}\0".encode())
        return digest.hexdigest()

    def find(self, name: str) -> Page | None:
        """By id in any letter case, by resource URI, or by the id of the rule that it explains."""
        wanted = name.strip().removeprefix("kb://page/").removesuffix(".md")
        return self.pages.get(wanted) or self._by_other_name.get(wanted.lower())

    def get(self, name: str) -> Page:
        page = self.find(name)
        if page is None:
            raise NotFoundError(
                f"No page has the id {shorten(name)!r}.{did_you_mean(name[:120], self.pages)} "
                "kb_search finds pages by topic."
            )
        return page

    @cached_property
    def _by_other_name(self) -> dict[str, Page]:
        pages = self.pages.values()
        rules = {str(p.meta.rule.get("id")).lower(): p for p in reversed(pages) if p.meta.rule}
        return rules | {page.id.lower(): page for page in pages}


class Library:
    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._lock = threading.Lock()
        self._loaded: dict[_Stamp, Page | str] = {}
        self._unreachable: list[str] = []
        self._corpus = Corpus()

    def current(self) -> Corpus:
        """Reads again only the files that changed since the last call."""
        with self._lock:
            stamps, unreachable = self._look()
            if stamps != list(self._loaded) or unreachable != self._unreachable:
                self._loaded = {s: self._loaded.get(s) or _load(s[0]) for s in stamps}
                self._unreachable = unreachable
                self._corpus = self._collect()
            return self._corpus

    def _look(self) -> tuple[list[_Stamp], list[str]]:
        stamps: dict[_Stamp, None] = {}
        unreachable: list[str] = []
        for folder in self._folders:
            listing = FileAccess().walk(folder)
            unreachable += listing.skipped
            for path in listing.files:
                if path.suffix.lower() == ".md" and not path.name.startswith("."):
                    try:
                        stat = path.stat()
                    except OSError:
                        continue  # Removed since the listing.
                    stamps[path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns] = None
        return list(stamps), unreachable

    def _collect(self) -> Corpus:
        corpus = Corpus(problems=list(self._unreachable))
        for page in self._loaded.values():
            if isinstance(page, str):
                corpus.problems.append(page)
            elif (first := corpus.pages.setdefault(page.id, page)) is not page:
                corpus.problems.append(f"{page.path}: the id {page.id} is taken by {first.path}.")
        return corpus


def _load(path: Path) -> Page | str:
    try:
        return load_page(path)
    except BadInputError as error:
        return str(error)
