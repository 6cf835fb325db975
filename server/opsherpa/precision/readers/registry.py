"""From a path as the user typed it to the reader of its format."""

from pathlib import Path
from typing import Protocol

from opsherpa.errors import BadInputError, OpsherpaError
from opsherpa.inputs.access import FileAccess
from opsherpa.inputs.text import read_bytes
from opsherpa.precision.readers import dump_file, npy, npz, raw, safetensors, text, torch_file
from opsherpa.precision.readers.stored import Stored, empty

_HEAD_BYTES = 4096


class Format(Protocol):
    def recognises(self, path: Path, head: bytes) -> bool: ...

    def read(self, path: Path, pick: str) -> Stored: ...


# The first that recognises a file reads it.
FORMATS: tuple[Format, ...] = (npy, torch_file, npz, safetensors, dump_file, text, raw)


def locate(access: FileAccess, given: str) -> tuple[Path, str]:
    """The file or folder, and what follows "::". A file that has "::" in its name wins."""
    try:
        return access.resolve(given), ""
    except OpsherpaError:
        if "::" not in given:
            raise
    path, _, pick = given.partition("::")
    return access.resolve(path), pick.strip()


def load(access: FileAccess, given: str) -> Stored:
    path, pick = locate(access, given)
    if path.is_dir():
        raise BadInputError(f"{path} is a folder. Give one tensor's file.")
    head = read_bytes(path, _HEAD_BYTES)
    if not head:
        raise empty(str(path))
    try:
        reader = next(reader for reader in FORMATS if reader.recognises(path, head))
        return reader.read(path, pick)
    except OSError as error:
        raise BadInputError(f"Cannot read {path}: {error.strerror}.") from error
