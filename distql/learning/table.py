"""The table that a team learns in, and the journal of what changed since the last merge."""

import numpy as np
from numpy.typing import NDArray

from distql.arrays import Floats, Ints
from distql.compiled import Part, prefetch
from distql.encoders.base import Encoder
from distql.learning.addressing import NO_ROW, Addressing
from distql.learning.planes import VISITS

#: What the journal keeps for each cell. Over the steps α applied to a value, WEIGHT is Σα and
#: MOVED is 1 - Π(1 - α). For a count, WEIGHT is its increase; otherwise, the number of writes.
BEFORE, WEIGHT, MOVED, AFTER = range(4)


class Journal(Part):
    place: NDArray[np.uint32]  # [row]: its entry + 1, or 0 if untouched
    rows: Ints  # [entry]
    entries: Floats  # [entry, BEFORE to AFTER, plane, action]
    size: Ints  # [1]
    weighs: bool  # if not, it keeps only BEFORE, which is too little for a merge

    fixed_sizes = ("entries",)
    in_registers = ("size",)

    def entry_for(self, cells: Floats, row: int) -> int:
        if self.place[row] == 0:
            entry = self.size[0]
            self.size[0] = self.place[row] = entry + 1
            self.rows[entry] = row
            for plane in range(cells.shape[1]):
                for action in range(cells.shape[2]):
                    self.entries[entry, BEFORE, plane, action] = cells[row, plane, action]
                    if self.weighs:
                        self.entries[entry, WEIGHT, plane, action] = 0.0
                        self.entries[entry, MOVED, plane, action] = 0.0
        return np.uint32(self.place[row] - 1)  # type: ignore[return-value]

    def weigh(self, entry: int, plane: int, action: int, amount: float) -> None:
        if self.weighs:
            self.entries[entry, WEIGHT, plane, action] += amount

    def weigh_step(self, entry: int, plane: int, action: int, alpha: float) -> None:
        if self.weighs:
            self.entries[entry, WEIGHT, plane, action] += alpha
            kept = 1.0 - self.entries[entry, MOVED, plane, action]
            self.entries[entry, MOVED, plane, action] += alpha * kept


class Table(Part):
    """Reads and writes by state. A state is a row, or under tile coding a handle to several."""

    encoder: Encoder
    addressing: Addressing
    cells: Floats  # [row, plane, action]
    initial: Floats  # [owner, plane, action]
    journal: Journal
    tiles: Ints  # [handle, tiling]: the rows of each agent's last two states
    shared: bool
    frozen: bool

    fixed_sizes = ("cells", "initial", "tiles", "shared", "frozen")

    def locate(self, obs: Floats, agent: int, kept: int) -> int:
        """The state of `obs[agent]`, or NO_ROW. The state `kept` stays valid."""
        owner = 0 if self.shared else agent
        handle = 2 * agent + (kept == 2 * agent)
        row = NO_ROW
        for tiling in range(self.encoder.tilings()):
            inserted = self.addressing.inserted()
            row = self.addressing.find(self.encoder, obs, agent, owner, tiling, not self.frozen)
            if row == NO_ROW:
                return NO_ROW
            if self.addressing.inserted() > 0:  # it is hashed, and so likely to be large
                prefetch(self.cells, row)
                prefetch(self.journal.place, row)
            if self.addressing.inserted() > inserted:
                for plane in range(self.cells.shape[1]):
                    for action in range(self.cells.shape[2]):
                        self.cells[row, plane, action] = self.initial[owner, plane, action]
            if self.encoder.tiled():
                self.tiles[handle, tiling] = row
        return handle if self.encoder.tiled() else row

    def row(self, state: int, tiling: int) -> int:
        return np.uint32(self.tiles[state, tiling] if self.encoder.tiled() else state)  # type: ignore[return-value]

    def get(self, state: int, plane: int, action: int) -> float:
        total = self.cells[self.row(state, 0), plane, action]
        for tiling in range(1, self.encoder.tilings()):
            total += self.cells[self.row(state, tiling), plane, action]
        return total / self.encoder.tilings()

    def state_visits(self, state: int) -> float:
        total = 0.0
        for action in range(self.cells.shape[2]):
            total += self.get(state, VISITS, action)
        return total

    def move(self, state: int, plane: int, action: int, error: float, alpha: float) -> None:
        """value += α·error, where the error is a target less the value."""
        for tiling in range(self.encoder.tilings()):
            self.move_row(self.row(state, tiling), plane, action, error, alpha)

    def move_row(self, row: int, plane: int, action: int, error: float, alpha: float) -> None:
        entry = self.journal.entry_for(self.cells, row)
        self.cells[row, plane, action] += alpha * error
        self.journal.weigh_step(entry, plane, action, alpha)

    def add(self, state: int, plane: int, action: int, amount: float) -> None:
        for tiling in range(self.encoder.tilings()):
            row = self.row(state, tiling)
            entry = self.journal.entry_for(self.cells, row)
            self.cells[row, plane, action] += amount
            self.journal.weigh(entry, plane, action, amount)

    def put(self, state: int, plane: int, action: int, value: float) -> None:
        for tiling in range(self.encoder.tilings()):
            row = self.row(state, tiling)
            entry = self.journal.entry_for(self.cells, row)
            self.cells[row, plane, action] = value
            self.journal.weigh(entry, plane, action, 1.0)
