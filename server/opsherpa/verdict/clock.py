"""Checking the stated clock against cycles and durations.

A whole-program run divides cycles by the clock in `info.json`. If the cores ran slower than that,
every core time is too short, and the difference would pass for launch overhead.
"""

import dataclasses

from opsherpa.hardware.chip import Chip
from opsherpa.profiles.model import Profile

# Time outside the cores that a single block's launch explains by itself.
USUAL_LAUNCH_US = 3.0


def correct_clock(profile: Profile, chip: Chip) -> tuple[Chip, list[str]]:
    """If another SKU's clock explains the durations and the stated one does not, adopt it.

    Only launches of one block can tell, since with more the missing time may be imbalance.
    """
    kernels = [k for k in profile.kernels if k.duration_us and any(c.time_us for c in k.cores)]
    if any(core.block_times for kernel in kernels for core in kernel.cores):
        return chip, []
    # For each launch of one block: its cycles, its stated core time and its duration.
    single = [
        (core.cycles, core.time_us, kernel.duration_us)
        for kernel in kernels
        for core in kernel.cores
        if len(kernel.cores) == 1 and core.blocks == 1 and core.cycles and core.time_us
    ]
    if not single or any(duration - time <= USUAL_LAUNCH_US for _, time, duration in single):
        return chip, []
    cycles, time, duration = max(single)
    stated = cycles / time
    least = stated * max(c.time_us / k.duration_us for k in kernels for c in k.cores if c.time_us)
    for mhz in sorted({sku.mhz for sku in chip.skus}):
        fits = duration - cycles / mhz <= max(USUAL_LAUNCH_US, 0.01 * duration)
        if least <= mhz * 1.005 and mhz < 0.9 * stated and fits:
            for core in (core for kernel in kernels for core in kernel.cores if core.time_us):
                core.time_us = (core.time_us or 0) * stated / mhz
            skus = tuple(sku for sku in chip.skus if sku.mhz == mhz)
            return dataclasses.replace(chip, skus=skus, mhz=mhz), [
                f"The profiler took the clock to be {round(stated, -1):,.0f} MHz, but {cycles:,.0f}"
                f" cycles in a task of {duration:,.1f} µs point to the {mhz:,.0f} MHz of the"
                f" {skus[0].name}. Core times are recomputed at that clock."
            ]
    return chip, []
