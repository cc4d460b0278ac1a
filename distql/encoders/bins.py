"""Encoders that cut each dimension on its own: a grid, and tile coding."""

import itertools
import math
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from distql.arrays import Floats, Ints, Records, records
from distql.encoders.base import INVALID, Encoder
from distql.encoders.cuts import Cut
from distql.encoders.whole import LARGEST

#: The kinds of axis. OTHER is padding, or a digit that a subclass supplies.
EVEN, EDGES, KEPT, OTHER = range(4)
#: Rounding an unbounded dimension keeps this many steps on either side of 0.
_MOST_STEPS = 2**40


class Axis(NamedTuple):
    """How one digit is read from one column of the observation."""

    kind: int
    cells: int
    column: int = 0
    low: float = 0.0
    scale: float = 0.0  # cells to the unit
    lead: float = 0.0  # cells below `low`
    edges: Sequence[float] = ()

    @classmethod
    def of(cls, cut: Cut, column: int) -> "Axis":
        if cut.way == "edges":
            return cls(EDGES, len(cut.amount) + 1, column, edges=cut.amount)
        if cut.way == "bins":
            low, high = cut.bounds()
            width = high - low + (cut.dimension.whole and cut.high is None)
            return cls(EVEN, cut.amount, column, low, cut.amount / width if width else 0.0)
        if cut.way == "round":
            steps = np.clip(np.array(cut.bounds()) / cut.amount, -_MOST_STEPS, _MOST_STEPS)
            first, last = np.floor(steps + 0.5).tolist()
            return cls(EVEN, int(last - first) + 1, column, -cut.amount / 2, 1 / cut.amount, -first)
        first = math.ceil(max(cut.dimension.low, -LARGEST))
        return cls(KEPT, math.floor(min(cut.dimension.high, LARGEST)) - first + 1, column, first)


def lay_out(learners: Sequence[Sequence[Axis]]) -> tuple[Ints, Records, Floats]:
    """The fields of `Bins`. A learner with fewer axes gets digits that are always 0."""
    width = max(1, *map(len, learners))
    padded = [axis for own in learners for axis in [*own, *[Axis(OTHER, 1)] * (width - len(own))]]
    numbers = dict.fromkeys(["low", "scale", "lead", "top"], np.float64)
    indices = {
        "kind": np.uint32,
        "column": np.uint32,
        "first_edge": np.int64,
        "last_edge": np.int64,
    }
    axes, edges = records(len(padded), **numbers, **indices), list[float]()
    for at, axis in enumerate(padded):
        span = len(edges), len(edges) + max(len(axis.edges) - 1, 0)
        axes[at] = axis.low, axis.scale, axis.lead, axis.cells - 1, axis.kind, axis.column, *span
        edges += axis.edges
    radices = np.array([axis.cells for axis in padded], np.int64).reshape(-1, width)
    return radices, axes.reshape(radices.shape).view(np.recarray), np.array(edges, np.float64)


class Bins(Encoder):
    axes: Records  # [agent, position]
    edges: Floats

    fixed_sizes: ClassVar[tuple[str, ...]] = ("radices", "axes")

    def digit(self, obs: Floats, agent: int, tiling: int, position: int) -> int:
        return self.cell(obs, agent, position, 0.0)

    def cell(self, obs: Floats, agent: int, position: int, shift: float) -> int:
        """With the boundaries lowered by `shift` of a cell. Past a bound is the edge cell."""
        axis = self.axes[agent, position]
        value = float(obs[agent, axis.column])
        if axis.kind == EVEN:
            place = np.floor((value - axis.low) * axis.scale + shift) + axis.lead
            if place >= axis.top:
                return int(axis.top)
            return int(place) if place > 0 else 0 if place <= 0 else INVALID
        if axis.kind == OTHER:
            return 0
        if axis.kind == KEPT:
            is_whole = abs(value) <= LARGEST and value == int(value)
            return int(value) - int(axis.low) if is_whole else INVALID
        return self.between_edges(value, axis.first_edge, axis.last_edge, shift)

    def between_edges(self, value: float, first: int, last: int, shift: float) -> int:
        if value >= self.edges[last]:
            return last - first + 1
        if not value >= self.edges[first]:
            return INVALID if math.isnan(value) else 0
        below, span = first, last - first
        while span > 1:  # bisection in a fixed number of steps, which needs no branch
            half = span >> 1
            below += half * (value >= self.edges[below + half])
            span -= half
        boundary = self.edges[below + 1] - shift * (self.edges[below + 1] - self.edges[below])
        return below - first + 1 + (value >= boundary)


class Tiles(Bins):
    """Tile coding (Sutton and Barto, 2018, section 9.5.4). The last digit is the tiling."""

    shifts: Floats  # [tiling, position]
    width: int

    fixed_sizes = ("width", "radices", "axes", "shifts")

    @classmethod
    def create(cls, learners: Sequence[Sequence[Axis]], tilings: int) -> "Tiles":
        """Shifting the axes by 1, 3, 5, ... parts of a cell avoids diagonal artefacts."""
        widened = [[a._replace(cells=a.cells + _spills(a)) for a in own] for own in learners]
        radices, axes, edges = lay_out(widened)
        width = radices.shape[1]
        odd = (n for n in itertools.count(1, 2) if math.gcd(n, tilings) == 1)
        shifts = np.outer(np.arange(tilings), list(itertools.islice(odd, width))) % tilings
        radices = np.column_stack([radices, np.full(len(radices), tilings)])
        return cls(radices, axes, edges, shifts / tilings, width)

    def digit(self, obs: Floats, agent: int, tiling: int, position: int) -> int:
        if position == self.width:
            return tiling
        return self.cell(obs, agent, position, self.shifts[tiling, position])

    def digits(self) -> int:
        return self.width + 1

    def tiled(self) -> bool:
        return True

    def tilings(self) -> int:
        return len(self.shifts)


def _spills(axis: Axis) -> bool:
    """Whether a shifted copy needs one more cell to cover the range."""
    return axis.kind == EVEN and axis.cells > 1
