"""YAML, read safely and quickly."""

from typing import Any

import yaml

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TextLoader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def parse_yaml(text: str) -> Any:
    return yaml.load(text, Loader=_Loader)


def parse_yaml_as_text(text: str) -> Any:
    """Every scalar stays text, so version 8.10 is not read as 8.1, nor `no` as false."""
    return yaml.load(text, Loader=_TextLoader)
