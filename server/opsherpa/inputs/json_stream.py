"""Reading the events of a Chrome trace one at a time, however large the file."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from opsherpa.errors import BadInputError

_BOM = b"\xef\xbb\xbf"
_GZIP = b"\x1f\x8b"
_EVENTS_BETWEEN_REPORTS = 50_000


def trace_events(path: Path, on_read: Callable[[int], None], warnings: list[str]) -> Iterator[Any]:
    """Calls `on_read` with the bytes read so far. A file that is cut short gives what it holds."""
    import ijson

    count = 0
    try:
        with path.open("rb") as raw:
            stream = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == _GZIP else raw
            if stream.peek(3)[:3] == _BOM:
                stream.read(3)
            bare_array = stream.peek(256).lstrip()[:1] == b"["
            # Not use_float, which fails on the largest 64-bit addresses.
            for count, event in enumerate(
                ijson.items(stream, "item" if bare_array else "traceEvents.item"), 1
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
