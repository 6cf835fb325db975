"""Keeping a built index between runs.

An index is one zip file named after the content it was built from. The zip's checksums reveal
damage, and it appears by an atomic rename, so servers that start together need no lock: each
either reads a whole index or builds its own.
"""

import contextlib
import hashlib
import logging
import os
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from opsherpa.knowledge import index, tokens
from opsherpa.knowledge.index import Progress, SectionIndex, build_index_files
from opsherpa.knowledge.library import Corpus

KEPT_INDEXES = 8
_ABANDONED_AFTER_SECONDS = 3600

log = logging.getLogger(__name__)


def open_index(corpus: Corpus, folder: Path, progress: Progress) -> SectionIndex:
    # Whoosh stores pickles and machine words, so the Python version is part of the key.
    key = f"{corpus.fingerprint} {tokens.VERSION} {index.VERSION} {sys.version_info[:2]}"
    path = folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.zip"
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.comment != _label(key, len(archive.namelist())):
                raise zipfile.BadZipFile("incomplete, or built from other pages")
            return SectionIndex({name: archive.read(name) for name in archive.namelist()})
    except (FileNotFoundError, NotADirectoryError):
        pass
    except Exception as error:  # Damaged bytes can make zipfile or Whoosh raise nearly anything.
        log.warning("Rebuilding the damaged index %s: %s", path, error)
    files = build_index_files(corpus, progress)
    try:
        _save(files, _label(key, len(files)), path)
    except OSError as error:
        log.warning("The index is not cached, so the next start builds it again: %s", error)
    return SectionIndex(files)


def _label(key: str, file_count: int) -> bytes:
    return f"{key} {file_count}".encode()


def _save(files: dict[str, bytes], label: bytes, path: Path) -> None:
    path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(exist_ok=True)
    handle, name = tempfile.mkstemp(dir=path.parent, suffix=".part")
    try:
        with os.fdopen(handle, "wb") as file, zipfile.ZipFile(file, "w") as archive:
            archive.comment = label
            for member, content in files.items():
                archive.writestr(member, content)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    with contextlib.suppress(FileNotFoundError):  # Another server may be pruning too.
        _prune(path.parent)


def _prune(folder: Path) -> None:
    newest_first = sorted(folder.glob("*.zip"), key=lambda path: -path.stat().st_mtime)
    cutoff = time.time() - _ABANDONED_AFTER_SECONDS
    abandoned = [path for path in folder.glob("*.part") if path.stat().st_mtime < cutoff]
    for path in newest_first[KEPT_INDEXES:] + abandoned:
        path.unlink(missing_ok=True)
