"""Merging the workers' tables.

Over a round, worker w moves a value from Q to Q_w. Over the steps α that it applied there,

    m_w = Σ α            counts its visits, each by its step
    k_w = Π (1 - α)      is the share of the old value that it kept

and Q_w = k_w·Q + (1 - k_w)·T_w defines T_w, the target that it was heading for. Then

    visit_weighted   T = Σ m_w·T_w / Σ m_w,   Q ← Q + (1 - Π k_w)·(T - Q)
    visit_mean       Q ← Σ n_w·Q_w / Σ n_w,   over raw visit counts n_w
    uniform          Q ← the mean of Q_w over all workers

A value that nobody visited stays as it is. The journal holds 1 - k_w, which unlike k_w stays
precise when α is small and never becomes denormal.

An asynchronous push may find that others have merged a weight M there since its worker pulled.
With s = m_w/(m_w + M), estimated from the visit counts, it is merged as

    Q ← Q + (1 - k_w^(1/s))·s·(T_w - Q)
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from distql.arrays import Floats, Ints
from distql.compiled import LOOKAHEAD, Part, jitable, kernel, prefetch
from distql.learning.planes import VISITS, Merge, Q
from distql.learning.rules.base import Rule
from distql.learning.store import Changes, Store, enlarged
from distql.learning.table import AFTER, BEFORE, MOVED, WEIGHT

RULES = ("visit_weighted", "visit_mean", "uniform")
_VISIT_WEIGHTED, _VISIT_MEAN, _UNIFORM = range(3)
_END = -1


class MergeReport(NamedTuple):
    rows: int
    greedy_changes: int  # rows whose best tried action is now another
    largest_change: float  # of any Q
    disagreement: float  # mean |Q_w - Q| over values that several workers moved


class Pushes(Part):
    """All workers' journal entries in worker order, chained so that one row's follow each other."""

    entries: Floats
    following: Ints
    rule: int
    workers: int
    copies: Floats  # [(value, weight), worker], for a rule's own merge

    def value(self, first: int, row: Floats, plane: int, action: int) -> float:
        old = row[plane, action]
        movers, last, weights, total, moved = 0, first, 0.0, 0.0, 0.0
        entry = first
        while entry != _END:
            if self.entries[entry, WEIGHT, plane, action] > 0.0:
                weight, aim = self.contribution(entry, plane, action)
                movers, last = movers + 1, entry
                weights, total = weights + weight, total + weight * (aim - old)
                moved += self.entries[entry, MOVED, plane, action] * (1.0 - moved)
            entry = self.following[entry]
        if movers == 0:
            return old
        if self.rule == _UNIFORM:
            return old + total / self.workers
        if self.entries[last, BEFORE, plane, action] != old:
            share = self.fresh_share(last, row, action)
            return old + (1.0 - max(1.0 - moved, 0.0) ** (1.0 / share)) * share * total / weights
        if movers == 1:
            return self.entries[last, AFTER, plane, action]
        return old + (moved if self.rule == _VISIT_WEIGHTED else 1.0) * total / weights

    def contribution(self, entry: int, plane: int, action: int) -> tuple[float, float]:
        """A worker's weight in the mean, and what is averaged: T_w or Q_w."""
        cell = self.entries[entry, :, plane, action]
        if self.rule == _VISIT_WEIGHTED:
            return cell[WEIGHT], cell[BEFORE] + (cell[AFTER] - cell[BEFORE]) / cell[MOVED]
        visits = max(self.entries[entry, WEIGHT, VISITS, action], 1.0)
        return visits if self.rule == _VISIT_MEAN else 1.0, cell[AFTER]

    def fresh_share(self, entry: int, row: Floats, action: int) -> float:
        own = max(self.entries[entry, WEIGHT, VISITS, action], 1.0)
        others = max(row[VISITS, action] - self.entries[entry, BEFORE, VISITS, action], 1.0)
        return own / (own + others)

    def gather(self, first: int, plane: int, action: int) -> int:
        """Put the value and weight of each worker that wrote a cell in `copies`."""
        count, entry = 0, first
        while entry != _END:
            self.copies[0, count] = self.entries[entry, AFTER, plane, action]
            self.copies[1, count] = self.entries[entry, WEIGHT, plane, action]
            count += self.copies[1, count] > 0.0
            entry = self.following[entry]
        return count

    def follow_leader(self, first: int, row: Floats, plane: int) -> None:
        """A stale push must beat the row that is there."""
        leader, record, current, stale = _END, -math.inf, -math.inf, False
        for action in range(row.shape[1]):
            current = max(current, row[plane, action])
            stale |= row[plane, action] != self.entries[first, BEFORE, plane, action]
        entry = first
        while entry != _END:
            top, wrote = -math.inf, False
            for action in range(row.shape[1]):
                top = max(top, self.entries[entry, AFTER, plane, action])
                wrote |= self.entries[entry, WEIGHT, plane, action] > 0.0
            if wrote and (leader == _END or top > record) and (top > current or not stale):
                leader, record = entry, top
            entry = self.following[entry]
        if leader != _END:
            for action in range(row.shape[1]):
                row[plane, action] = self.entries[leader, AFTER, plane, action]

    def merge_cell(
        self, first: int, row: Floats, plane: int, action: int, how: int, rule: Rule
    ) -> float:
        if how == Merge.VALUE:
            return self.value(first, row, plane, action)
        merged, count = row[plane, action], self.gather(first, plane, action)
        if how == Merge.OWN and count > 0:
            values, weights = self.copies[0, :count], self.copies[1, :count]
            return rule.merge(plane, merged, values, weights)
        for copy in range(count):
            if how == Merge.COUNT:
                merged += self.copies[1, copy]
            else:
                merged = max(merged, self.copies[0, copy])
        return merged


@jitable
def _best_tried(row: Floats) -> int:
    top, best = -math.inf, _END
    for action in range(row.shape[1]):
        is_better = (row[VISITS, action] > 0.0) & (row[Q, action] > top)
        top, best = (row[Q, action], action) if is_better else (top, best)
    return best


@jitable
def _change(old: float, new: float) -> float:
    return abs(new - old) if math.isfinite(new) else math.inf


@kernel
def _merge(
    pushes: Pushes, rule: Rule, cells: Floats, merges: Ints, rows: Ints, owners: Ints, heads: Ints
) -> tuple[int, int, float, float]:
    """Merges into `cells`, and moves the distinct `rows` to that array's front. `heads` is zero."""
    for entry in range(len(rows) - 1, -1, -1):
        pushes.following[entry] = heads[rows[entry]] - 1
        heads[rows[entry]] = entry + 1
    distinct, greedy_changes, largest, gaps, gap_count = 0, 0, 0.0, 0.0, 0
    for first in range(len(rows)):
        ahead = rows[min(first + LOOKAHEAD, len(rows) - 1)]
        prefetch(heads, ahead)
        prefetch(cells, ahead)
        if heads[rows[first]] == 0:
            continue
        heads[rows[first]] = 0
        row = cells[rows[first]]
        rows[distinct] = rows[first]
        distinct += 1
        was_best = _best_tried(row)
        for plane in range(len(row) - 1, -1, -1):  # visits last: the others read the old counts
            how = merges[owners[first], plane]
            if how == Merge.LEADER:
                pushes.follow_leader(first, row, plane)
                continue
            for action in range(row.shape[1]):
                merged = pushes.merge_cell(first, row, plane, action, how, rule)
                if plane == Q and merged != row[Q, action]:
                    largest = max(largest, _change(row[Q, action], merged))
                    movers = pushes.gather(first, Q, action)
                    for copy in range(movers if movers > 1 else 0):
                        gaps, gap_count = gaps + abs(pushes.copies[0, copy] - merged), gap_count + 1
                row[plane, action] = merged
        greedy_changes += _best_tried(row) != was_best
    return distinct, greedy_changes, largest, gaps / max(gap_count, 1)


@kernel
def _compare(entries: Floats, cells: Floats, rows: Ints) -> tuple[int, float]:
    greedy_changes, largest = 0, 0.0
    for entry in range(len(rows)):
        prefetch(entries, entry + LOOKAHEAD)
        prefetch(cells, rows[min(entry + LOOKAHEAD, len(rows) - 1)])
        before, after = entries[entry, BEFORE], cells[rows[entry]]
        greedy_changes += _best_tried(before) != _best_tried(after)
        for action in range(cells.shape[2]):
            largest = max(largest, _change(before[Q, action], after[Q, action]))
    return greedy_changes, largest


def review(store: Store) -> tuple[MergeReport, Ints]:
    """In place of a merge, for a table that has no copies. Also returns the rows that changed."""
    rows = store.empty_journal()
    return MergeReport(len(rows), *_compare(store.journal.entries, store.cells, rows), 0.0), rows


class Merger:
    """Merges pushes into a store."""

    def __init__(self, store: Store, rule_name: str, workers: int, rule: Rule) -> None:
        self._store, self._rule_number, self._workers = store, RULES.index(rule_name), workers
        # Only a rule with a merge of its own needs machine code of its own.
        self._rule = rule if (store.layout.merges == Merge.OWN).any() else Rule()
        self._heads = np.zeros(0, np.int64)

    def merge(self, changes: Sequence[Changes]) -> tuple[MergeReport, Ints]:
        """Also returns the rows that changed."""
        store = self._store
        keys = np.concatenate([pushed.keys for pushed in changes])
        entries = np.concatenate([pushed.entries for pushed in changes])
        rows = store.rows_for(keys)
        if len(self._heads) < len(store.cells):
            self._heads = enlarged(self._heads, len(store.cells), 0)
        copies = np.zeros((2, len(changes) + 1))
        pushes = Pushes(entries, np.empty_like(rows), self._rule_number, self._workers, copies)
        layout = store.layout
        measures = _merge(
            pushes, self._rule, store.cells, layout.merges, rows, layout.owner_of(keys), self._heads
        )
        return MergeReport(*measures), rows[: measures[0]]
