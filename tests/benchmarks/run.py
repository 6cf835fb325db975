"""Speed and memory, each beside its baseline in one run: `make bench`.

Every measurement runs in a fresh process, so that peak memory is its own. Linux only.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import synthetic as make

ROWS = 500_000
TRACE_BYTES = 10**9

_MEASURE = """
import json, re, sys, time
{prepare}
times = []
for _ in range({repeats}):
    start = time.perf_counter()
    {work}
    times.append(time.perf_counter() - start)
# Not getrusage, whose peak starts at the parent's.
peak = 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(json.dumps([min(times), peak / 1e6, len(globals().get("reports", ()))]))
"""
_VERDICT = """
from opsherpa.tools.context import Context, Services
from opsherpa.tools.ops_verdict import OPS_VERDICT
reports = []
context = Context(Services.from_environment(), lambda *report: reports.append(report))
"""


def measure(prepare, work, path, repeats):
    program = _MEASURE.format(prepare=prepare, work=work, repeats=repeats)
    return json.loads(subprocess.check_output([sys.executable, "-c", program, path]))


def compare(title, path, baseline_name, prepare, work, repeats):
    base_time, base_peak, _ = measure(prepare, work, path, repeats)
    time, peak, reports = measure(
        _VERDICT, "OPS_VERDICT.call(context, {'path': sys.argv[1]})", path, repeats
    )
    print(f"{title} ({path.stat().st_size / 1e6:,.0f} MB)")
    print(f"  {baseline_name}: {base_time:.2f} s, {base_peak:,.0f} MB")
    print(f"  ops_verdict: {time:.2f} s, {peak:,.0f} MB, {reports // repeats} progress reports")
    print(f"  time ratio: {time / base_time:.2f}", flush=True)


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


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = long_run(folder / "op_summary.csv")
        compare(
            f"{ROWS:,} rows, 500 kernels",
            table,
            "polars read_csv",
            "import polars",
            "polars.read_csv(sys.argv[1])",
            5,
        )
        trace = long_trace(folder / "trace.json")
        every_event = "sum(1 for _ in ijson.items(open(sys.argv[1], 'rb'), 'traceEvents.item'))"
        compare(
            "Simulator trace", trace, "ijson, events only counted", "import ijson", every_event, 1
        )


if __name__ == "__main__":
    main()
