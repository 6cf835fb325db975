"""What to run or pass to get what a capture lacks."""

from enum import Enum

from opsherpa.profiles.model import Format

COLLECT_PAGE = "collect-pipe-counters"


class Needs(Enum):
    PIPES = "msprof op --aic-metrics=PipeUtilization"
    BLOCKS = "a block count: msprof op, or msprof --task-time=l1"
    EACH_CORE = "msprof op, which times each core"
    WAITS = "msprof op --aic-metrics=PipeUtilization from a 2026 release, which counts flag waits"
    MEMORY = "msprof op --aic-metrics=Memory"
    L2 = "msprof op --aic-metrics=Memory,L2Cache"
    CONFLICTS = "--aic-metrics=ResourceConflictRatio"
    CLOCK = "msprof op, which records the current and rated clock"
    TRACE = "a trace from msprof op simulator or npusim"
    CHIP = "the soc argument"
    ISOLATION = "the comm_only and compute_only arguments"
    STEPS = "step_trace_time.csv: torch_npu.profiler with prof.step()"
    RANKS = "the folder that holds every rank's capture"


def pipe_counters_command(format: Format) -> str:
    """How to collect pipe counters with the tool that made this capture."""
    msprof_op = "msprof op --aic-metrics=Default --kernel-name=NAME --output=prof ./app"
    msprof = "msprof --task-time=l1 --ai-core=on --aic-metrics=PipeUtilization --output=prof ./app"
    torch_npu = (
        "torch_npu.profiler.profile(experimental_config=torch_npu.profiler._ExperimentalConfig("
        "profiler_level=torch_npu.profiler.ProfilerLevel.Level1, "
        "aic_metrics=torch_npu.profiler.AiCMetrics.PipeUtilization), ...)"
    )
    if format in ("simulator", "npusim"):
        return "msprof op simulator --soc-version=SOC --output=prof ./app , keeping each trace.json"
    if format == "msprof_op":
        return f"{msprof_op} , which writes PipeUtilization.csv"
    if format in ("kernel_details", "step_trace"):
        return f"{torch_npu} , or {msprof}"
    return f"{msprof} (under torch_npu: profiler_level Level1, aic_metrics PipeUtilization)"
