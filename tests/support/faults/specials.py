"""Faults that make, lose or mistreat NaN, Inf and subnormals."""

import numpy as np

from tests.support.faults import draws as d
from tests.support.faults.kernels import (
    draw_rows,
    rms_norm,
    versus,
)
from tests.support.faults.model import Outcome, fault

SPECIAL = "special-values"


def _sprinkled(rng, x, value):
    x[rng.random(x.shape) < d.log_uniform(rng, 0.002, 0.1)] = value
    return x


@fault(SPECIAL, subtle=True)
def subnormals_flushed(rng):
    """Exp flushes subnormal results to zero."""
    dtype = d.pick(rng, d.FLOATS)
    lowest, smallest = (-16, 2.0**-14) if dtype == d.F16 else (-92, 2.0**-126)
    x = d.uniform(
        rng, d.draw_shape(rng, sizes=(600, 100_000)), dtype, lowest, lowest * rng.uniform(0, 0.6)
    )
    powers = np.exp(d.working(x))
    return versus(np.where(powers < smallest, 0, powers), np.exp, x)


@fault(SPECIAL)
def saturation_mode(rng):
    """In saturation mode, overflow gives 65504 instead of Inf, and NaN gives 0."""
    shape = d.draw_shape(rng)
    x, y = (d.normal(rng, shape, d.F16, rng.uniform(100, 250)) for _ in range(2))
    if d.chance(rng, 0.5):
        _sprinkled(rng, x, np.nan)
    right = x * y
    return Outcome(np.nan_to_num(right), right, d.widest(right))


@fault(SPECIAL)
def softmax_without_max(rng):
    """Softmax does not subtract the row maximum, so large logits overflow."""
    dtype = d.pick(rng, d.FLOATS)
    scale = rng.uniform(0.25, 0.45) * (11 if dtype == d.F16 else 88)
    x = d.normal(rng, d.draw_shape(rng, ranks=(2, 3, 4), sizes=(600, 80_000)), dtype, scale)
    powers = d.working(np.exp(d.working(x)).astype(dtype))
    return versus(powers / powers.sum(-1, keepdims=True), d.softmax, x)


@fault(SPECIAL)
def mask_by_multiplication(rng):
    """Masked-out Inf values are multiplied by zero, which gives NaN."""
    x = _sprinkled(rng, draw_rows(rng), -np.inf)
    keep = np.isfinite(x) & (rng.random(x.shape) < rng.uniform(0.5, 1))
    return versus(d.working(x) * keep, lambda v: np.where(keep, v, 0), x)


@fault(SPECIAL)
def maximum_drops_nan(rng):
    """A maximum returns the other operand where the golden propagates NaN."""
    x = _sprinkled(rng, draw_rows(rng, ranks=(1, 2, 3)), np.nan)
    y = d.dense(rng, x.shape, x.dtype) if d.chance(rng, 0.5) else np.zeros_like(x)
    return versus(np.fmax(d.working(x), d.working(y)), np.maximum, x, y)


@fault(SPECIAL)
def zero_row_divides_by_zero(rng):
    """The norm's epsilon underflows, so all-zero rows give 0 / 0."""
    x = draw_rows(rng)
    x[rng.random(x.shape[:-1]) < rng.uniform(0.02, 0.3)] = 0
    return versus(rms_norm(d.working(x), 0), lambda v: rms_norm(v, 1e-12), x)


@fault(SPECIAL)
def intermediate_overflows(rng):
    """A square overflows float16 although the hypotenuse would fit."""
    shape, scale = d.draw_shape(rng), rng.uniform(60, 150)
    x, y = (d.normal(rng, shape, d.F16, scale) for _ in range(2))
    return versus(np.sqrt(x * x + y * y), np.hypot, x, y)


@fault(SPECIAL)
def tanh_as_ratio_overflows(rng):
    """tanh is built from exponentials, and large inputs give Inf / Inf."""
    dtype = d.pick(rng, d.FLOATS)
    x = d.normal(rng, d.draw_shape(rng), dtype, 3 if dtype == d.F16 else 25)
    power = np.exp(2 * d.working(x))
    power[np.isinf(power.astype(dtype))] = np.inf
    return versus((power - 1) / (power + 1), np.tanh, x)
