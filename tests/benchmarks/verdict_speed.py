"""ops_verdict on a long run and on a long trace."""

import json
import random

from tests.benchmarks.measure import compare
from tests.support import synthetic as make

ROWS = 500_000
TRACE_BYTES = 10**9


def long_run(path):
    rng = random.Random(0)

    def launch(kernel):
        shape = f"{64 * (kernel + 1)},4096"
        shares = {pipe: round(rng.random(), 3) for pipe in make.PIPES["aiv"]}
        duration = round((10 + kernel) * rng.uniform(1, 1.1), 3)
        return make.task(
            f"aclnnOp{kernel % 60}_OpAiCore_Op",
            duration,
            op_type="Add",
            inputs=f"{shape};{shape}",
            outputs=shape,
            aiv=shares,
        )

    launches = [launch(number % 500) for number in range(20_000)]
    return make.op_summary(path, rng.choices(launches, k=ROWS))


def long_trace(path):
    """One core and no two instructions touching: the worst case for memory."""
    lanes = ("MTE2", "VECTOR", "MTE3", "SCALAR")
    details = {"args": {"pc_addr": "0x1168b03c", "code": "", "detail": "XD:X4=0x28000,XN:X9=0"}}
    with path.open("w") as file:
        file.write('{"displayTimeUnit": "ns", "traceEvents": [')
        written = number = 0
        while written < TRACE_BYTES:
            event = make.event(lanes[number % 4], number / 100, 0.008) | details
            written += file.write("," * bool(number) + json.dumps(event))
            number += 1
        file.write("]}")
    return path


def run(folder):
    table = long_run(folder / "op_summary.csv")
    baseline = ("polars read_csv", "import polars", f"polars.read_csv({str(table)!r})")
    compare(
        f"{ROWS:,} rows, 500 kernels, {table.stat().st_size / 1e6:.0f} MB",
        "ops_verdict",
        {"path": str(table)},
        baseline,
        5,
    )
    trace = str(long_trace(folder / "trace.json"))
    every_event = f"sum(1 for _ in ijson.items(open({trace!r}, 'rb'), 'traceEvents.item'))"
    compare(
        "Simulator trace, 1 GB",
        "ops_verdict",
        {"path": trace},
        ("ijson, events only counted", "import ijson", every_event),
        1,
    )
