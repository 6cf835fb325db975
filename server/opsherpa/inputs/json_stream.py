"""Reading the events of a Chrome trace one at a time, however large the file."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import ijson
import numpy as np

from opsherpa.errors import BadInputError

_BOM = b"\xef\xbb\xbf"
_GZIP = b"\x1f\x8b"
_EVENTS_BETWEEN_REPORTS = 50_000


MAX_DEPTH = 64
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))


class _DepthLimited:
    """The parser keeps the path to each open bracket, so its memory grows as the depth squared."""

    def __init__(self, stream: io.BufferedIOBase, path: Path) -> None:
        self._stream, self._path = stream, path
        self._depth = self._quotes = 0
        self._escape = b""

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        plain = (self._escape + data).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._escape = b"\\" if plain.endswith(b"\\") else b""
        marks = np.frombuffer(plain.translate(None, _NOT_STRUCTURE), np.uint8)
        if len(marks):
            quotes = self._quotes + np.cumsum(marks == ord('"'))
            # Bit 1 is set in the codes of [ and {, and not in those of ] and }.
            steps = np.where((quotes & 1 == 0) & (marks != ord('"')), np.where(marks & 2, 1, -1), 0)
            depths = self._depth + np.cumsum(steps)
            if depths.max() > MAX_DEPTH:
                raise BadInputError(
                    f"{self._path} is not a trace: it nests deeper than {MAX_DEPTH} levels."
                )
            self._depth, self._quotes = int(depths[-1]), int(quotes[-1])
        return data


def trace_events(path: Path, on_read: Callable[[int], None], warnings: list[str]) -> Iterator[Any]:
    """Calls `on_read` with the bytes read so far. A file that is cut short gives what it holds."""
    count = 0
    try:
        with path.open("rb") as raw:
            stream = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == _GZIP else raw
            if stream.peek(3)[:3] == _BOM:
                stream.read(3)
            bare_array = stream.peek(256).lstrip()[:1] == b"["
            # Not use_float, which fails on the largest 64-bit addresses.
            for count, event in enumerate(
                ijson.items(
                    _DepthLimited(stream, path), "item" if bare_array else "traceEvents.item"
                ),
                1,
            ):
                if count % _EVENTS_BETWEEN_REPORTS == 0:
                    on_read(raw.tell())
                yield event
    except (ijson.JSONError, EOFError, zlib.error, gzip.BadGzipFile, UnicodeDecodeError) as error:
        if not count:
            raise BadInputError(
                f"{path} is not a readable trace: it is not valid UTF-8 JSON."
            ) from error
        warnings.append(
            f"{path.name} is cut short or damaged; only its first {count:,} events are used."
        )
    except OSError as error:
        raise BadInputError(f"Cannot read {path}: {error.strerror}.") from error
