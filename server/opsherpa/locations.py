"""Where shipped data and the user's state live."""

import os
from pathlib import Path

import platformdirs


def data_root() -> Path:
    """The folder holding `knowledge/` and `skills/`: inside a wheel, or the checkout."""
    package = Path(__file__).resolve().parent
    packed = package / "_data"
    return packed if (packed / "catalog.json").is_file() else package.parents[1]


def home() -> Path:
    """The folder for the gap store and the index cache. It may not exist yet."""
    chosen = os.environ.get("OPSHERPA_HOME")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("opsherpa")


def knowledge_folders() -> list[Path]:
    """The shipped pages first, so that a mounted page cannot take over a shipped id."""
    mounted = os.environ.get("OPSHERPA_KNOWLEDGE", "").split(os.pathsep)
    return [data_root() / "knowledge", *(Path(name).expanduser() for name in mounted if name)]
