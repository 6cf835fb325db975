"""npusim's (formerly cannsim's) `summary.json`."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from opsherpa.errors import BadInputError
from opsherpa.inputs.text import read_bytes, read_json
from opsherpa.profiles.model import Core, CoreType, Kernel, Pipe
from opsherpa.profiles.simulator.names import pipe_named, type_of

DEFAULT_MHZ = 1650.0


def is_summary(path: Path) -> bool:
    try:
        head = read_bytes(path, 64 * 1024)
    except BadInputError:
        return False
    return b'"kernel_total_clocks"' in head or b'"pipeline_util_summary"' in head


def read_summary(path: Path, name: str, clock_mhz: float | None) -> Kernel:
    summary = read_json(path)
    try:
        info = summary["kernel_info"]
        stated_mhz = 1000 * _figure(info.get("frequency_ghz") or 0)
        mhz = stated_mhz or clock_mhz or DEFAULT_MHZ
        duration = _figure(info["kernel_total_clocks"]) / mhz
        kernel = Kernel(name, [duration], cores=_cores(summary, duration))
    except (LookupError, TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
        raise BadInputError(
            f"{path} is not laid out like npusim's summary: it needs kernel_info and"
            " pipe_utilization, with numbers."
        ) from error
    if not stated_mhz:
        kernel.warnings.append(f"The summary gives no clock; {mhz:,.0f} MHz is assumed.")
    if any(len(set(core.block_times)) > 1 for core in kernel.cores):
        kernel.warnings.append(
            "The summary gives only the ratio of the longest to the shortest core. The times"
            " between are estimated from each core's load."
        )
    return kernel


def _figure(value: Any) -> float:
    if not 0 <= float(value) < 1e18:
        raise ValueError(value)
    return float(value)


def _cores(summary: Any, duration_us: float) -> list[Core]:
    # For each core type and pipe, the entries of its units: AIC, or AIV0 and AIV1.
    entries: dict[CoreType, dict[Pipe, list[Any]]] = defaultdict(lambda: defaultdict(list))
    units: dict[CoreType, set[str]] = defaultdict(set)
    for key, entry in summary["pipe_utilization"]["pipeline_util_summary"].items():
        if pipe := pipe_named(key):
            entries[type_of(key)][pipe].append(entry)
            units[type_of(key)].add(key.partition("_")[0])
    active = int(_figure(summary["kernel_info"].get("ai_core_active") or 0))
    ratio = max(
        1.0, _figure((summary.get("top_level_diagnosis") or {}).get("imbalance_ratio") or 1)
    )
    cores = []
    for core_type, pipes in entries.items():
        # These are shares of the whole kernel's time, not of a core's own.
        of_kernel = {
            pipe: sum(_figure(e["mean"]) for e in each) / len(units[core_type])
            for pipe, each in pipes.items()
        }
        busiest = max(of_kernel, key=lambda pipe: of_kernel[pipe])
        loads = [_figure(load) for load in pipes[busiest][0].get("per_core") or ()]
        spans = _spans(loads, ratio)
        mean = max(fmean(spans), min(1.0, of_kernel[busiest]))
        scalar = summary.get("scalar_instructions") or {}
        spills = [
            _figure(scalar[unit]["load_store_ratio"]) for unit in units[core_type] if unit in scalar
        ]
        cores.append(
            Core(
                core_type,
                mean * duration_us,
                {pipe: share / mean for pipe, share in of_kernel.items()},
                (
                    [span * duration_us for span in spans * len(units[core_type])]
                    if mean == fmean(spans)
                    else ()
                ),
                blocks=active * len(units[core_type]) or None,
                load_store_share=max(spills, default=None),
            )
        )
    return cores


def _spans(loads: list[float], ratio: float) -> list[float]:
    """Each core's share of the kernel's time, from 1 / ratio for the least loaded up to 1."""
    shortest = 1 / ratio
    if len(set(loads)) < 2:
        return [1.0, shortest] if ratio > 1 else [1.0] * max(1, len(loads))
    return [
        shortest + (1 - shortest) * (load - min(loads)) / (max(loads) - min(loads))
        for load in loads
    ]
