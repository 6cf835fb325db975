"""Which files a tool may read, and finding them under a folder."""

import os
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from opsherpa.errors import BadInputError, ForbiddenError, NotFoundError, shorten

MAX_DEPTH = 16
MAX_ENTRIES = 200_000
_NEVER_PROFILES = {".git", ".venv", "node_modules", "__pycache__", "site-packages"}


@dataclass
class Listing:
    """The regular files under a path, and what could not be looked at."""

    files: list[Path] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class FileAccess:
    """`roots` is None for a local user, who may read anything; over HTTP it lists the folders."""

    roots: tuple[Path, ...] | None = None

    @classmethod
    def under(cls, roots: Iterable[Path]) -> "FileAccess":
        resolved = tuple(_real(root.expanduser()) for root in roots)
        for root in resolved:
            if not root.is_dir():
                raise BadInputError(f"--root {root} is not a folder.")
        return cls(resolved)

    def allows(self, path: Path) -> bool:
        if self.roots is None:
            return True
        real = _real(path)
        return any(real.is_relative_to(root) for root in self.roots)

    def can_read(self, path: Path) -> bool:
        """For files that a reader looks for beside the one it was given."""
        return self.allows(path) and os.access(path, os.R_OK) and path.is_file()

    def resolve(self, text: str) -> Path:
        """The existing file or folder that the user means."""
        if not text.strip() or "\0" in text:
            raise BadInputError("The path is empty or holds a NUL. Give a file or a folder.")
        if self.roots == ():
            raise ForbiddenError(
                "This HTTP server may read no files. Restart it with --root FOLDER, "
                "or use the stdio server (opsherpa serve)."
            )
        given = Path(os.path.expanduser(text))  # noqa: PTH111 (Path's raises on an unknown user)
        tried = [_real(base / given) for base in (*(self.roots or ()), Path())]
        # Permission is decided before existence, so a refusal says nothing about other files.
        allowed = [path for path in tried if self.allows(path)]
        if not allowed:
            raise ForbiddenError(
                f"{shorten(text, 300)} is outside the folders this server may read "
                f"({', '.join(map(str, self.roots or ()))}). Copy the capture there, "
                "or restart the server with another --root."
            )
        for path in allowed:
            if _exists(path):
                return path
        raise NotFoundError(
            f"The path {shorten(str(allowed[0]), 300)} does not exist on the machine that runs "
            "Opsherpa. Check the spelling, and prefer an absolute path."
        )

    def walk(self, top: Path, depth: int = MAX_DEPTH) -> Listing:
        """Follows links that stay within the roots, and visits each real file once."""
        listing = Listing()
        seen = {_real(top)}
        queue = deque([(top, 0)])
        while queue:
            folder, level = queue.popleft()
            listing.folders.append(folder)
            for entry in _entries(folder, listing):
                path = Path(entry.path)
                real = _real(path)
                if real in seen or entry.name in _NEVER_PROFILES:
                    continue
                seen.add(real)
                if not self.allows(real):
                    listing.skipped.append(f"{path} links outside the readable folders")
                elif os.path.isfile(real):  # noqa: PTH113 (Path's raises without permission)
                    listing.files.append(path)
                elif os.path.isdir(real) and level < depth:  # noqa: PTH112
                    queue.append((path, level + 1))
            if len(seen) > MAX_ENTRIES:
                raise BadInputError(
                    f"{top} holds more than {MAX_ENTRIES:,} files. Give the capture's own folder."
                )
        return listing


def _real(path: Path) -> Path:
    # Unlike Path.resolve on Python 3.11, this does not raise on a loop of links.
    return Path(os.path.realpath(path))


def _exists(path: Path) -> bool:
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise BadInputError(f"Cannot open {shorten(str(path), 300)}: {error.strerror}.") from error
    return True


def _entries(folder: Path, listing: Listing) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            # Links last, so that a file is listed under its own name when it has one here.
            return sorted(entries, key=lambda entry: (entry.is_symlink(), entry.name))
    except OSError as error:
        listing.skipped.append(f"{folder} cannot be listed ({error.strerror})")
        return []
