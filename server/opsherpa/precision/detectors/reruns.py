"""Do runs on the same input differ, and how?"""

from collections.abc import Iterator

import numpy as np

from opsherpa.precision.case import CACHE_LINE_BYTES, Case
from opsherpa.precision.clue import ACCUMULATION, ALIGNMENT, BUFFER, CORES, SYNC, Clue
from opsherpa.precision.splits import MOST_CORES


def detect(case: Case) -> Iterator[Clue]:
    moved, changed = np.zeros(len(case.actual), bool), np.zeros(len(case.actual), bool)
    for rerun, differs in zip(case.reruns, case.rerun_changes, strict=True):
        changed |= differs
        moved |= differs & (~case.wrong | case.noise.close(rerun, case.expected))
    if not changed.any():
        return
    at = np.flatnonzero(changed)
    sizes = np.maximum(np.abs(case.expected[at]), case.noise.scale)
    spread = np.max([np.abs(rerun[at] - case.actual[at]) for rerun in case.reruns], axis=0) / sizes
    what = f"{len(at):,} elements differ between {len(case.reruns) + 1} runs"
    if np.quantile(np.nan_to_num(spread, nan=1.0), 0.9) < 8 * case.noise.ceiling:
        if case.wrong_count:
            yield Clue(
                {ACCUMULATION: 0.8, SYNC: 0.4},
                f"{what}, but only in their last bits, as when atomic adds arrive in another"
                " order.",
            )
    elif moved.sum() > 0.1 * changed.sum():
        # Stores that race for a cache line leave only a few elements in a row wrong.
        short = case.wrong_count > 0 and case.usual_run * case.element_bytes < CACHE_LINE_BYTES
        one_core = case.hints.block_dim == 1
        seams = (
            not one_core
            and short
            and len(case.runs[0]) <= MOST_CORES
            and len(case.raw_starts) < 1.2 * len(case.runs[0]) + 1
        )
        yield Clue(
            {CORES: 0.97, SYNC: 0.88, ALIGNMENT: 0.8}
            if seams
            else {SYNC: 0.97, CORES: 0 if one_core else 0.87, BUFFER: 0.55},
            f"{what}, and {moved.sum():,} are right in one run and wrong in another: a race.",
            "Launch on one core. If it still varies, add PipeBarrier<PIPE_ALL> between the stages"
            " and remove them one at a time; if not, cores write to the same place.",
        )
    else:
        yield Clue(
            {BUFFER: 0.62, CORES: 0.6, SYNC: 0.55},
            f"{what}, though the same ones are wrong each time: they come from memory that nothing"
            " wrote, or from whichever core wrote last.",
        )
