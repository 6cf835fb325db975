"""The names of the operator families, shared by pages, gaps and tools."""

from opsherpa.errors import BadInputError, shorten

FAMILIES = (
    "elementwise",
    "broadcast",
    "reduce",
    "matmul",
    "fa",
    "mc2",
    "conversion",
    "sort",
    "index",
    "conv",
    "simt",
    "scalar",
)

_OTHER_NAMES = {
    "reduction": "reduce",
    "softmax": "reduce",
    "norm": "reduce",
    "gemm": "matmul",
    "attention": "fa",
    "flashattention": "fa",
    "convolution": "conv",
    "transpose": "conversion",
}


def family_name(text: str) -> str:
    """The usual spelling of a family. A name we do not know is kept, in lower case."""
    name = text.strip().lower()
    return _OTHER_NAMES.get("".join(filter(str.isalnum, name)), name)


def known_family(text: str) -> str:
    name = family_name(text)
    if name not in FAMILIES:
        raise BadInputError(
            f"Unknown family {shorten(text)!r}. Use one of {', '.join(FAMILIES)}, or leave it out."
        )
    return name
