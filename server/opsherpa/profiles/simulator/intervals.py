"""Sets of time intervals, in arrays, since a trace can hold millions."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]
# Traces round times to 32-bit floats, which leaves slivers between neighbouring instructions.
_TOUCHING_US = 1e-4
_BATCH = 200_000


@dataclass(frozen=True)
class Intervals:
    """Sorted, and apart from each other."""

    starts: Times
    ends: Times

    @classmethod
    def covering(cls, starts: Times, ends: Times) -> "Intervals":
        """Sorts its arguments in place: for a union, starts and ends need not stay paired."""
        starts.sort()
        ends.sort()
        opens = np.ones(len(starts), bool)
        opens[1:] = starts[1:] > ends[:-1] + _TOUCHING_US
        return cls(starts[opens], ends[np.roll(opens, -1)])

    @classmethod
    def union(cls, sets: Iterable["Intervals"]) -> "Intervals":
        filled = [each for each in sets if len(each.starts)]
        if len(filled) < 2:
            return filled[0] if filled else cls(np.empty(0), np.empty(0))
        return cls.covering(
            np.concatenate([each.starts for each in filled]),
            np.concatenate([each.ends for each in filled]),
        )

    @property
    def length(self) -> float:
        return float((self.ends - self.starts).sum())

    def between(self, start: float, end: float) -> "Intervals":
        """The part that lies between two times."""
        low, high = np.searchsorted(self.ends, start), np.searchsorted(self.starts, end)
        return Intervals(
            self.starts[low:high].clip(start, end), self.ends[low:high].clip(start, end)
        )


class Recorder:
    """Collects intervals in any order, merging them in batches to save memory."""

    def __init__(self) -> None:
        self._times = array("d")
        self._merged: list[Intervals] = []

    def add(self, start: float, end: float) -> None:
        self._times.extend((start, end))
        if len(self._times) >= 2 * _BATCH:
            self._flush()

    def take(self) -> list[Intervals]:
        """Everything recorded, as sets that may overlap. The recorder is empty afterwards."""
        self._flush()
        merged, self._merged = self._merged, []
        return merged

    def _flush(self) -> None:
        times = np.frombuffer(self._times)
        self._merged.append(Intervals.covering(times[0::2].copy(), times[1::2].copy()))
        self._times = array("d")
