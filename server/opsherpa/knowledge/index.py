"""The Whoosh index of sections. It supplies candidates and term statistics, and never ranks."""

import tempfile
import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from whoosh import fields, query
from whoosh.analysis import SpaceSeparatedTokenizer
from whoosh.filedb.filestore import FileStorage, RamStorage

from opsherpa.knowledge.library import Corpus
from opsherpa.knowledge.tokens import terms

# Part of the index cache's key. Raise it whenever the fields or their content change.
VERSION = 1

Progress = Callable[[float, float, str], None]


def build_index_files(corpus: Corpus, progress: Progress) -> dict[str, bytes]:
    """The files of a new index, by name."""
    spaces = SpaceSeparatedTokenizer()
    schema = fields.Schema(
        page=fields.STORED,
        about=fields.TEXT(analyzer=spaces, phrase=False, field_boost=2.0),
        text=fields.TEXT(analyzer=spaces, phrase=False),
        # Filled for a page's first section only, so its document frequency counts pages.
        in_page=fields.KEYWORD(),
    )
    # Not RamStorage: its writers share one scratch folder between processes.
    with tempfile.TemporaryDirectory(prefix="opsherpa-index-") as folder:
        writer = FileStorage(folder).create_index(schema).writer(compound=False)
        for done, page in enumerate(corpus.pages.values()):
            if done % 25 == 0:
                progress(done, len(corpus.pages), "Indexing the knowledge base")
            about = terms("\n".join(page.search_fields))
            lead, *others = [terms(section.text) for section in page.sections]
            in_page = " ".join(set(about).union(lead, *others))
            writer.add_document(
                page=page.id, about=" ".join(about), text=" ".join(lead), in_page=in_page
            )
            for section in others:
                writer.add_document(page=page.id, text=" ".join(section))
        writer.commit()
        progress(len(corpus.pages), len(corpus.pages), "Indexed the knowledge base")
        return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


class SectionIndex:
    """Held in memory, so nothing that happens to the cache can disturb a running server."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        storage = RamStorage()
        storage.files.update(files)
        self._searcher = storage.open_index().searcher()
        self._lock = threading.Lock()

    def pages_with(self, term: str) -> int:
        with self._lock:
            return int(self._searcher.doc_frequency("in_page", term))

    def candidates(self, wanted: Iterable[str], sections: int | None) -> list[str]:
        """The pages of the best `sections` sections that hold any of the terms."""
        # OR only: Whoosh's boosted AND queries lose results.
        any_term = query.Or(
            [query.Term(name, term) for term in wanted for name in ("about", "text")]
        )
        with self._lock:
            hits = self._searcher.search(any_term, limit=sections)
            return list(dict.fromkeys(hit["page"] for hit in hits))
