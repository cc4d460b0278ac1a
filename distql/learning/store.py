"""The memory behind a table. Compiled code cannot allocate, so growing happens here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from distql.arrays import Floats, Ints
from distql.encoders.base import Encoder
from distql.learning.addressing import Addressing, Dense, Hashed, key_count, rows_of
from distql.learning.planes import Merge, Plane
from distql.learning.table import AFTER, Journal, Table

#: A table with more cells than this is hashed. It is 128 MB.
MOST_DENSE_CELLS = 2**24
#: Growth leaves room for at least this many steps, so that calls into the loop stay long.
_ROOMY = 2048
UNLIMITED = 2**62


class Rows(NamedTuple):
    """Some of a table's rows, in a form that any process can use."""

    keys: Ints  # [row, word]
    cells: Floats  # [row, plane, action]


class Changes(NamedTuple):
    """The journal of one round."""

    keys: Ints
    entries: Floats  # [row, BEFORE to AFTER, plane, action]


@dataclass(frozen=True)
class Layout:
    """The shape of a table, which workers and server agree on."""

    radices: Ints  # [agent, position]
    planes: Sequence[Sequence[Plane]]  # [owner][plane]
    actions: int

    @property
    def owners(self) -> int:
        return len(self.planes)

    @cached_property
    def initial(self) -> Floats:
        """[owner, plane, action]"""
        initial = np.zeros((self.owners, max(map(len, self.planes)), self.actions))
        for owner, planes in enumerate(self.planes):
            initial[owner, : len(planes)] = [[plane.initial] for plane in planes]
        return initial

    @cached_property
    def merges(self) -> Ints:
        """[owner, plane]"""
        merges = np.full(self.initial.shape[:2], Merge.COUNT, np.int64)
        for owner, planes in enumerate(self.planes):
            merges[owner, : len(planes)] = [plane.merge for plane in planes]
        return merges

    @cached_property
    def possible_rows(self) -> int:
        return key_count(self.radices, self.owners)

    @cached_property
    def dense(self) -> Dense | None:
        fits = self.possible_rows * self.initial[0].size <= MOST_DENSE_CELLS
        return Dense.create(self.radices, self.owners) if fits else None

    def owner_of(self, keys: Ints) -> Ints:
        return keys[:, 0] % self.owners


def enlarged(array: np.ndarray, length: int, used: int) -> np.ndarray:
    """Pages past `used` take no memory until they are written."""
    larger = np.zeros((length, *array.shape[1:]), array.dtype)
    larger[:used] = array[:used]
    return larger


class Store:
    def __init__(self, layout: Layout, rows: Rows | None = None, weighs: bool = True) -> None:
        self.layout, self._weighs = layout, weighs
        self.clear()
        if rows is not None:
            self.write(rows)

    def clear(self) -> None:
        layout, initial = self.layout, self.layout.initial
        self.addressing: Addressing = layout.dense or Hashed.create(layout.radices, layout.owners)
        length = layout.possible_rows if layout.dense else layout.owners
        self.cells = np.zeros((length, *initial.shape[1:]))
        if initial.any():
            self.cells.reshape(-1, *initial.shape)[:] = initial
        self.journal = Journal(
            np.zeros(len(self.cells), np.uint32),
            np.zeros(0, np.int64),
            np.zeros((0, AFTER + 1, *initial.shape[1:])),
            np.zeros(1, np.int64),
            self._weighs,
        )

    def table(self, encoder: Encoder, frozen: bool) -> Table:
        tiles = np.zeros((2 * len(encoder.radices), encoder.tilings()), np.int64)
        memory = self.addressing, self.cells, self.layout.initial, self.journal
        return Table(encoder, *memory, tiles, self.layout.owners == 1, frozen)

    def refreshed(self, table: Table) -> Table:
        """The table, pointing at this store's memory after it has grown."""
        if table.cells is self.cells and table.journal is self.journal:
            return table
        return table._replace(addressing=self.addressing, cells=self.cells, journal=self.journal)

    def rows_for(self, keys: Ints) -> Ints:
        """The rows of these keys, which are added if they are new."""
        self._reserve(len(keys))
        known = self.addressing.inserted()
        rows = rows_of(self.addressing, keys, insert=True)
        if self.layout.initial.any() and self.addressing.inserted() > known:
            new = np.arange(known, self.addressing.inserted())
            self.cells[new] = self.layout.initial[self.layout.owner_of(self.keys_of(new))]
        return rows

    def keys_of(self, rows: Ints) -> Ints:
        return self.addressing.keys_of(rows)

    def read(self, rows: Ints) -> Rows:
        return Rows(self.keys_of(rows), self.cells.take(rows, axis=0))

    def sample(self, rows: Ints, most: int | None) -> Rows:
        """These rows, thinned evenly if there are more than `most`."""
        return self.read(rows[:: -(-len(rows) // most) if most and len(rows) else 1])

    def write(self, rows: Rows) -> None:
        places = self.rows_for(rows.keys)
        self.cells[places] = rows.cells

    def take_changes(self) -> Changes:
        rows = self.empty_journal()
        entries = self.journal.entries[: len(rows)].copy()
        entries[:, AFTER] = self.cells.take(rows, axis=0)
        return Changes(self.keys_of(rows), entries)

    def empty_journal(self) -> Ints:
        """The rows that it had entries for. Both stay readable until the table is next written."""
        journal = self.journal
        rows = journal.rows[: journal.size[0]]
        journal.place[rows] = journal.size[0] = 0
        return rows

    def make_room(self, per_step: int, at_once: int) -> int:
        """How many steps are sure to fit, if each takes `per_step` rows and all `at_once` more."""
        wanted = at_once + per_step * max(_ROOMY // per_step, 16)
        self._reserve(wanted)
        journal, rows = self.journal, len(self.cells)
        used = int(journal.size[0])
        if len(journal.rows) < min(used + wanted, rows):
            length = min(2 * (used + wanted), rows)
            self.journal = journal = journal._replace(
                rows=enlarged(journal.rows, length, used),
                entries=enlarged(journal.entries, length, used),
            )
        free = UNLIMITED if len(journal.rows) == rows else len(journal.rows) - used
        if isinstance(self.addressing, Hashed):
            free = min(free, rows - self.addressing.inserted())
        return int(free - at_once) // per_step

    def _reserve(self, more: int) -> None:
        used = int(self.addressing.inserted())
        if isinstance(self.addressing, Hashed) and used + more > len(self.cells):
            capacity = max(2 * used, used + more)
            self.addressing = self.addressing.grown(capacity)
            self.cells = enlarged(self.cells, capacity, used)
            self.journal = self.journal._replace(place=enlarged(self.journal.place, capacity, used))
