"""Are the wrong values right values from elsewhere, and from how far away?"""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from opsherpa.precision.case import Case
from opsherpa.precision.clue import ADDRESS, ALIGNMENT, BUFFER, CORES, SHAPE, SYNC, TILING, Clue
from opsherpa.precision.splits import looks_like_cores
from opsherpa.precision.values import Array

_PROBES = 16
_PROBE_LENGTH = 24
_SEARCHED = 2**20


def detect(case: Case) -> Iterator[Clue]:
    if not len(case.written):
        return
    probes = np.random.default_rng(0).permutation(case.written)[:_PROBES]
    pairs = []
    for number, position in enumerate(probes):
        if (origin := _origin(case, int(position))) is not None:
            pairs.append((int(position), origin))
        elif number >= 7 and not pairs:
            return
    if not pairs:
        return
    if (
        clue := _piled_up(case, pairs)
        or _one_distance(case, pairs)
        or _repeated(case, pairs)
        or _pitch(case, pairs)
        or _row_slip(case, pairs)
    ):
        yield clue
    elif len(pairs) >= max(3, len(probes) / 2):
        distances = sorted({origin - position for position, origin in pairs}, key=abs)
        unit = math.gcd(*distances)
        common = f" All the distances are multiples of {unit:,}." * (unit > 1)
        earlier = all(distance < 0 for distance in distances) and unit >= case.lanes
        yield Clue(
            {ADDRESS: 0.8, CORES: 0.58, BUFFER: 0.6 if earlier else 0.4, ALIGNMENT: 0.59},
            f"{len(pairs)} of {len(probes)} sampled wrong values are right values from elsewhere,"
            f" at distances such as {', '.join(f'{d:+,}' for d in distances[:4])}.{common}",
            explains=len(pairs) / len(probes),
        )


def _origin(case: Case, position: int) -> int | None:
    """Where the golden has the values that start here, if too many match for it to be chance."""
    low = max(0, min(position - _SEARCHED // 2, len(case.expected) - _SEARCHED))
    golden, value = case.expected[low : low + _SEARCHED], case.actual[position]
    allowed = case.noise.allowed(value)
    start = low + np.flatnonzero((golden >= value - allowed) & (golden <= value + allowed))
    for direction in (1, -1):
        candidates, by_chance = (
            start,
            max(1.0, len(start)) if len(start) > 1 else len(golden) * _coincidence(case, value),
        )
        for step in range(direction, direction * _PROBE_LENGTH, direction):
            if by_chance < 0.002 or not 0 <= position + step < len(case.actual):
                break
            neighbour = case.actual[position + step]
            candidates = candidates[
                (candidates + step >= 0) & (candidates + step < len(case.expected))
            ]
            candidates = candidates[case.noise.close(neighbour, case.expected[candidates + step])]
            if not len(candidates):
                break
            by_chance *= max(_coincidence(case, neighbour), case.smoothness)
        if len(candidates) and by_chance < 0.01:
            return int(candidates[np.abs(candidates - position).argmin()])
    return None


def _coincidence(case: Case, value: float) -> float:
    """The chance that a random golden element is close to this value."""
    allowed = float(case.noise.allowed(np.asarray(value)))
    low, high = (
        np.searchsorted(case.sorted_golden, [value - allowed, value + allowed], "left")[0],
        np.searchsorted(case.sorted_golden, value + allowed, "right"),
    )
    floor = allowed / (case.noise.scale or 1)
    return float(
        max(
            (high - low - 1) / len(case.sorted_golden),
            floor if allowed else 1 / len(case.sorted_golden),
        )
    )


def _explained(case: Case, origins: Array) -> float:
    inside = (origins >= 0) & (origins < len(case.expected))
    return case.explained_by(case.expected[origins[inside]], case.written[inside]) * float(
        inside.mean()
    )


def _one_distance(case: Case, pairs: list[tuple[int, int]]) -> Clue | None:
    distance = Counter(origin - position for position, origin in pairs).most_common(1)[0][0]
    explains, opposite = (
        _explained(case, case.written + distance),
        _explained(case, case.written - distance),
    )
    away = f"{abs(distance):,} elements ({abs(distance) * case.element_bytes:,g} bytes)"
    if min(explains, opposite) > 0.3 + case.chance and explains + opposite > 0.9:
        return Clue(
            {ADDRESS: 0.92, BUFFER: 0.6},
            f"Stretches {away} apart have changed places.",
            explains=min(1.0, explains + opposite),
        )
    if explains < 0.7:
        return None
    what = (
        f"The wrong values are the right ones from {away} {'earlier' if distance < 0 else 'later'}"
    )
    if case.written is not case.sample and distance > 0:
        return Clue(
            {ADDRESS: 0.9, CORES: 0.72, TILING: 0.6},
            f"{what}, and other places are unwritten: the store offset is wrong.",
            explains=explains,
        )
    starts, ends = case.runs
    tile_like = abs(distance) >= 2 * case.lanes and distance % case.lanes == 0
    covered = (ends - starts).sum() / case.size
    if not tile_like and (covered > 0.45 or len(starts) == 1):
        return Clue(
            {ADDRESS: 0.92, ALIGNMENT: 0.6, CORES: 0.45},
            f"{what}: an offset is wrong by that much.",
            explains=explains,
        )
    regular = len(np.unique(np.diff(starts))) <= 2 + 2 * case.blur
    if covered > 0.4 and regular:
        return Clue(
            {BUFFER: 0.88, ADDRESS: 0.82, SYNC: 0.68},
            f"{what}: each tile gets another's data.",
            explains=explains,
        )
    if distance > 0 and regular and len(starts) > 3:
        return Clue(
            {BUFFER: 0.84, SYNC: 0.8, ADDRESS: 0.68},
            f"{what}, in the same part of each tile: a later tile overwrites the buffer before it"
            " is stored.",
            explains=explains,
        )
    if (distance < 0 and ends[-1] >= case.size - case.blur and regular) or (
        regular and len(starts) > 3
    ):
        return Clue(
            {TILING: 0.86, BUFFER: 0.76, SYNC: 0.7, ADDRESS: 0.68},
            f"{what}: the end of the work holds what an earlier tile left.",
            explains=explains,
        )
    late = "before its new tile arrived" if distance < 0 else "after the next tile overwrote it"
    return Clue(
        {SYNC: 0.9, BUFFER: 0.75, ADDRESS: 0.6},
        f"{what}, in some places only: a buffer was read {late}.",
        explains=explains,
    )


def _piled_up(case: Case, pairs: list[tuple[int, int]]) -> Clue | None:
    """Only the start was written, with values that belong further on."""
    end = int(case.written[-1]) + 1
    if (
        case.written is case.sample
        or case.offset
        or end > case.size / 2 + 1
        or any(origin < end for _, origin in pairs)
    ):
        return None
    cores = looks_like_cores(case, end)
    return Clue(
        {CORES: 0.88 if cores else 0.78, ADDRESS: 0.8 if cores else 0.9, TILING: 0.55},
        f"Only about the first {end:,} elements were written, with values that belong further on:"
        " every tile or core stores to the same place.",
        "Print the store offset of the first three iterations on two cores.",
    )


def _repeated(case: Case, pairs: list[tuple[int, int]]) -> Clue | None:
    if any(origin > position for position, origin in pairs):
        return None
    tile = math.gcd(*(position - origin for position, origin in pairs))
    at = case.written[case.written >= tile]
    explains = case.explained_by(case.actual[at - tile], at)
    if tile < 2 or explains < 0.9:
        return None
    is_axis = any(tile == math.prod(case.shape[axis:]) for axis in range(1, len(case.shape)))
    cores = (
        looks_like_cores(case, tile)
        and not is_axis
        and case.runs[0][0] >= tile - case.blur
        and len(case.runs[0]) == 1
    )
    # The same columns of many rows hold an earlier row's values: they were never computed.
    stale = is_axis and len(case.runs[0]) > 3 and np.median(case.runs[1] - case.runs[0]) < tile
    return Clue(
        (
            {TILING: 0.87, ADDRESS: 0.72, BUFFER: 0.7}
            if stale
            else {
                CORES: 0.9 if cores else 0.7,
                ADDRESS: 0.85 if cores else 0.93,
                BUFFER: 0.6,
                SHAPE: 0.62 * is_axis,
            }
        ),
        f"The same {tile:,} right values are repeated, so an offset does not advance from one tile,"
        " row or core to the next.",
        "Print the load and store offsets of the first three iterations on two cores.",
        explains,
    )


def _pitch(case: Case, pairs: list[tuple[int, int]]) -> Clue | None:
    if len(case.grid) < 2:
        return None
    width, at = case.width, case.written
    # A row's distance from its place is its number times the pitch's error.
    candidates = {
        (verb, width + slip // row)
        for position, origin in pairs
        for verb, row, slip in (
            ("read", position // width, origin - position),
            ("written", origin // width, position - origin),
        )
        if row and slip % row == 0 and width + slip // row > 0
    }
    fits = []
    for verb, pitch in candidates:
        step, stride = (width, pitch) if verb == "read" else (pitch, width)
        origins = at // step * stride + at % step
        real = (at % step < width) & (origins < len(case.expected))
        explains = case.explained_by(case.expected[origins[real]], at[real])
        if real.mean() > 0.02 and explains > 0.8 and len(np.unique(at[real] // step)) > 1:
            fits.append((explains * float(real.mean()), verb, pitch))
    if not fits:
        return None
    explains, verb, pitch = max(fits)
    padded = pitch % case.lanes == 0 or pitch % width == 0 or width % case.lanes != 0
    return Clue(
        {ALIGNMENT: 0.93, ADDRESS: 0.7} if padded else {ADDRESS: 0.9, ALIGNMENT: 0.75},
        f"Rows are {verb} {pitch:,} elements apart in place of {width:,}, so each row after the"
        " first slips further.",
        "Check that stride's unit: 32-byte blocks on the UB side, bytes on the GM side of"
        " DataCopyPad, and a gap, not a pitch.",
        explains,
    )


def _row_slip(case: Case, pairs: list[tuple[int, int]]) -> Clue | None:
    """A wrong pitch that starts afresh in every tile, or row starts that are rounded down."""
    width, lanes = case.width, case.lanes
    if len(case.grid) < 2 or len(pairs) < 4:
        return None
    distances = [origin - position for position, origin in pairs]
    # If the next row has slipped just as far, the unit that slips is longer than a row.
    here, there = np.array(pairs).T + width
    inside = np.maximum(here, there) < len(case.actual)
    if case.explained_by(case.expected[there[inside]], here[inside]) > 0.45:
        return None
    padding = -width % lanes
    if (
        padding
        and np.mean(
            [d == -(p // width * width % lanes) for (p, _), d in zip(pairs, distances, strict=True)]
        )
        > 0.6
    ):
        why = "each row starts at the 32-byte boundary before its own start"
    elif (
        padding
        and all(d % padding == 0 for d in distances)
        and math.gcd(*distances) % lanes
        and (padding > 1 or max(map(abs, distances)) < len(case.actual) / width)
    ):
        why = (
            f"rows slip by multiples of {padding}, the padding of a row of {width:,} up to 32 bytes"
        )
    elif all(d > 0 and d % width == 0 for d in distances) and len(set(distances)) > 2:
        why = "rows are skipped, as when a pitch is given where the gap between rows is expected"
    else:
        return None
    return Clue(
        {ALIGNMENT: 0.9, ADDRESS: 0.74, CORES: 0.4},
        f"The wrong values are right ones from nearby: {why}.",
    )
