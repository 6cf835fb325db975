"""Was the result rounded another way?"""

from collections.abc import Iterator

import numpy as np

from opsherpa.precision.case import Case
from opsherpa.precision.clue import CAST, HOST, PRECISION, Clue
from opsherpa.precision.values import Array


def detect(case: Case) -> Iterator[Clue]:
    at = case.differing
    actual, expected, golden = (
        values[at].astype(np.float64) for values in (case.actual, case.expected, case.golden)
    )
    step = case.dtype.ulp(np.maximum(np.abs(actual), np.abs(expected)))
    if (
        len(at) < 3
        or (case.fill is not None and case.wrong_count > 8)
        or np.mean(np.abs(actual - expected) <= step) < 0.98
    ):
        return
    if (
        case.golden_is_wider
        and (explains := float(np.mean(2 * golden == actual + expected))) > 0.95
        and len(at) >= 6
    ):
        away = np.mean(np.abs(actual) > np.abs(golden)) > 0.95
        how = "away from zero, as CAST_ROUND does" if away else "another way"
        yield Clue(
            {CAST: 0.93, HOST: 0.55},
            f"The values differ only where the golden lies exactly between two, and ties go {how}."
            " CAST_RINT matches NumPy and torch.",
            explains=explains,
        )
        return
    share = float(np.mean(case.actual[case.anywhere] != case.expected[case.anywhere]))
    inexact = np.mean(
        (case.golden != case.expected)[case.anywhere]
        if case.golden_is_wider
        else case.expected[case.anywhere] != 0
    )
    modes: dict[str, Array] = {
        "towards zero, as CAST_TRUNC does": np.abs(actual) < np.abs(expected),
        "down, as CAST_FLOOR does": actual < expected,
        "up, as CAST_CEIL does": actual > expected,
        "away from zero": np.abs(actual) > np.abs(expected),
    }
    how, explains = max(
        ((name, float(moved.mean())) for name, moved in modes.items()), key=lambda mode: mode[1]
    )
    # Rounding one way moves half of the values, each to the golden's other neighbour. A rounded
    # constant, such as 1/3, also moves them one way, but fewer or further.
    beside_golden = not case.golden_is_wider or np.mean(np.abs(actual - golden) < step) > 0.97
    half = 0.4 * inexact <= share <= 0.6 * (inexact if case.golden_is_wider else 1)
    if case.golden_is_wider and not half:
        inward = np.abs(case.expected) > np.abs(case.golden)
        half = "towards" in how and bool((case.actual != case.expected)[inward].mean() > 0.97)
    if (
        explains > 0.97
        and len(at) >= 30
        and beside_golden
        and ((half and case.dtype.bits < 32) or not case.dtype.epsilon)
    ):
        yield Clue(
            {CAST: 0.96, HOST: 0.5, PRECISION: 0.4},
            f"{share:.0%} of the values are one step off, always {how}.",
            "Change the last Cast to CAST_RINT, or to the mode that the reference uses.",
            explains,
        )
    elif (
        explains > 0.99
        and len(at) >= 30
        and case.dtype.bits <= 16
        and case.dtype.epsilon
        and not case.golden_is_wider
        and "zero" in how
        and share < 0.6
    ):
        yield Clue(
            {CAST: 0.58, PRECISION: 0.45},
            f"{share:.0%} of the values are one step off, always {how}. A rounded constant, such as"
            " 1/3, does that too, and is harmless.",
            "Give a float32 golden, which shows whether it is a rounding mode, and which.",
        )
    elif (
        not case.dtype.epsilon
        and not case.is_quantiser_noise
        and case.dtype.kind != "bool"
        and np.median(case.runs[1] - case.runs[0]) < 4 + 100 * share
    ):
        yield Clue(
            {CAST: 0.7, HOST: 0.55, PRECISION: 0.5},
            f"{case.wrong_count:,} integers are off by one and no more, as when a quantiser rounds"
            " ties, or twice.",
            "Compare with standard=quantised, and check the values before the last Cast.",
        )
