"""A table with one row for each task, from a CSV file or a database, to kernels."""

import re
from collections.abc import Callable
from statistics import median
from typing import Literal

import polars as pl

from opsherpa.inputs.cells import text_of
from opsherpa.inputs.tables import Row
from opsherpa.profiles import counters
from opsherpa.profiles.combine import pool_launches
from opsherpa.profiles.model import Kernel, OtherTask, Profile, Tensor

_IDENTITY = (
    "op_name",
    "task_type",
    "input_shapes",
    "input_data_types",
    "output_shapes",
    "output_data_types",
)
_AI_CORE = re.compile(r"(KERNEL_)?(AI_?CORE|AI_?VECTOR_?CORE|AIVEC|AIV|AIC|MIX_AI[CV])")

ReadNumber = Callable[[Row, str], float | None]


def add_tasks(profile: Profile, frame: pl.DataFrame, number: ReadNumber) -> None:
    """`frame` has op_summary's column keys, and its `task_duration` is already a number.

    Only one row of each kernel is parsed in full, which keeps very long runs quick.
    """
    counter_columns = [column for column in frame.columns if counters.counter_of(column)]
    profile.counter_columns |= frozenset(counter_columns)
    profile.device.likely = counters.architectures_writing(profile.counter_columns, per_block=False)
    duration = pl.col("task_duration")
    # A launch's counters can be N/A throughout, so the typical launch is sought among the rest.
    cycles = [
        pl.col(c).cast(pl.String).str.contains("[1-9]")
        for c in counter_columns
        if c.endswith("total_cycles")
    ]
    counted = pl.any_horizontal(cycles).fill_null(False) if cycles else duration.is_not_null()
    distance = (duration - duration.median()).abs() + pl.when(pl.col("_counted")).then(0).otherwise(
        1e18
    )
    groups = (
        frame.lazy()
        .with_row_index("_row")
        .filter(duration >= 0)
        .with_columns(_counted=counted)
        .group_by([column for column in _IDENTITY if column in frame.columns])
        .agg(durations=duration.sort(), typical=pl.col("_row").get(distance.arg_min()))
        .sort("typical")
        .collect()
    )
    kernels = []
    typical_rows = frame[groups["typical"]].iter_rows(named=True)
    for row, durations in zip(typical_rows, groups["durations"].to_list(), strict=True):
        name, task_type = text_of(row.get("op_name")), text_of(row.get("task_type")).upper()
        if kind := _other_kind(name, task_type):
            profile.other_tasks.append(OtherTask(kind, name, task_type, durations))
            continue
        kernel = _kernel(name, task_type, row, durations, counter_columns, number)
        for core in kernel.cores:
            counters.rescale(
                core, median(durations) / row["task_duration"] if row["task_duration"] else 1
            )
        kernels.append(kernel)
    profile.kernels = pool_launches(profile.kernels + kernels)


def _other_kind(name: str, task_type: str) -> Literal["ai_cpu", "communication", "other"] | None:
    if task_type in {"HCCL", "COMMUNICATION"} or name.lower().startswith("hcom_"):
        return "communication"
    if "CPU" in task_type:
        return "ai_cpu"
    # The lightest profiling level leaves the type out; a named task is then taken for a kernel.
    untyped_kernel = not task_type and name and not re.search(r"(^|[_/])DSA[A-Z]", name)
    return None if _AI_CORE.fullmatch(task_type) or untyped_kernel else "other"


def _kernel(
    name: str,
    task_type: str,
    row: Row,
    durations: list[float],
    columns: list[str],
    number: ReadNumber,
) -> Kernel:
    numbers = {column: value for column in columns if (value := number(row, column)) is not None}
    by_core = counters.split_by_core(numbers, counters.has_split_cores(columns))
    cores = [
        counters.build_core(core_type, [values], per_block=False)
        for core_type, values in by_core.items()
    ]
    for core in cores:
        # The block count is that of the core type the task is named after; the other has its own.
        secondary = len(cores) > 1 and (core.type == "cube") == (task_type == "MIX_AIV")
        blocks = number(row, "mix_block_dim" if secondary else "block_dim")
        core.blocks = int(blocks) if blocks and blocks >= 1 else None
    op_type = text_of(row.get("op_type"))
    return Kernel(
        name or op_type or "(unnamed)",
        durations,
        op_type,
        _tensors(row, "input"),
        _tensors(row, "output"),
        cores,
    )


def _tensors(row: Row, side: str) -> tuple[Tensor, ...]:
    """`;` separates tensors, and an empty shape is a scalar or an absent optional input."""
    shapes, dtypes, layouts = (
        [part.strip().upper() for part in text_of(row.get(f"{side}_{column}")).split(";")]
        for column in ("shapes", "data_types", "formats")
    )
    if shapes == dtypes == [""] or not all(
        re.fullmatch(r"(-?\d{1,19}( *, *|$))*", s, re.A) for s in shapes
    ):
        return ()
    dtypes, layouts = dtypes + [""] * len(shapes), layouts + [""] * len(shapes)
    return tuple(
        Tensor(
            tuple(int(size) for size in shape.split(",") if size.strip()),
            dtype.removeprefix("DT_"),
            layout.removeprefix("FORMAT_"),
        )
        for shape, dtype, layout in zip(shapes, dtypes, layouts, strict=False)
    )
