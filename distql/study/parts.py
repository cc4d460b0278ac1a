"""Finished runs on disk, many to a file. A study's other files all follow from these.

A part is two archives of one number: policies/N.npz, and then parts/N.npz with the runs' summaries
and curves. A run counts as done once the second exists.
"""

import math
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from distql.learning.policy import Policy
from distql.learning.store import Rows
from distql.storage.archives import policy_from, read_archive, write_archive
from distql.storage.folder import Folder

_PARTS, _POLICIES = "parts", "policies"
_SECONDS_BETWEEN_PARTS = 2.0
_MOST_BYTES_HELD = 32_000_000
_MOST_BYTES_KEPT = 4 * _MOST_BYTES_HELD

Entry = dict[str, Any]


@dataclass(frozen=True)
class Batch:
    """Some runs of one variant. An entry is a run's summary, verdict and policy header."""

    variant: int
    trials: list[int]
    shared: Entry
    own: list[Entry]  # where each run's entry differs from `shared`, or else its `error`
    curves: np.ndarray  # [run, (mean return, mean length), bin]
    keys: np.ndarray  # of all the runs' policies, flat
    cells: np.ndarray

    @property
    def bytes(self) -> int:
        return self.keys.nbytes + self.cells.nbytes + self.curves.nbytes

    def entries(self) -> list[Entry]:
        return [own if "error" in own else self.shared | own for own in self.own]


def _name(kind: str, number: int) -> str:
    return f"{kind}/{number}.npz"


def part_numbers(folder: Folder) -> list[int]:
    found = (re.fullmatch(r"(\d+)\.npz", name) for name in folder.names(_PARTS))
    return sorted(int(match[1]) for match in found if match)


def read_part(folder: Folder, number: int, with_policies: bool = False) -> list[Batch]:
    header, arrays = read_archive(folder, _name(_PARTS, number))
    if with_policies:
        arrays |= read_archive(folder, _name(_POLICIES, number))[1]
    batches = []
    for n, fields in enumerate(header["batches"]):
        fields |= {key: arrays.get(f"{key}/{n}", np.zeros(0)) for key in ("curves", *Rows._fields)}
        batches.append(Batch(**fields))
    return batches


def stored_batches(folder: Folder, after: int) -> Iterator[tuple[int, Batch]]:
    """Oldest first, each with its part's number, and without policies."""
    for number in part_numbers(folder):
        if number > after:
            for batch in read_part(folder, number):
                yield number, batch


class StoredRun(NamedTuple):
    entry: Entry
    policy: Policy
    curve: np.ndarray  # [(mean return, mean length), bin]


class PartReader:
    """Keeps the latest parts, since each extension of a study spreads a variant over one more."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._kept: dict[int, tuple[int, dict[int, list[Batch]]]] = {}  # bytes; batches by variant

    def _batches(self, part: int, variant: int) -> list[Batch]:
        if part not in self._kept:
            while sum(size for size, _ in self._kept.values()) > _MOST_BYTES_KEPT:
                del self._kept[next(iter(self._kept))]
            batches, by_variant = read_part(self._folder, part, True), defaultdict(list)
            for batch in batches:
                by_variant[batch.variant].append(batch)
            self._kept[part] = sum(batch.bytes for batch in batches), by_variant
        return self._kept[part][1][variant]

    def run(self, part: int, variant: int, trial: int) -> StoredRun:
        batch = next(batch for batch in self._batches(part, variant) if trial in batch.trials)
        place = batch.trials.index(trial)
        *earlier, entry = batch.entries()[: place + 1]
        arrays = []
        for key in Rows._fields:
            first = sum(math.prod(other.get(key, [0])) for other in earlier)
            flat = getattr(batch, key)[first : first + math.prod(entry[key])]
            arrays.append(flat.reshape(entry[key]).copy())
        policy = policy_from(entry["policy"], Rows(*arrays))
        return StoredRun(entry, policy, batch.curves[place].copy())


class PartWriter:
    """Holds a few seconds' worth of runs, or a few tables' worth."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self._number = folder, max(part_numbers(folder), default=0)
        self._held: list[Batch] = []
        self._began = self._written_at = time.monotonic()
        folder.remove_partial_files(_PARTS, _POLICIES)

    def add(self, batch: Batch) -> None:
        self._held.append(batch)
        if sum(held.bytes for held in self._held) > _MOST_BYTES_HELD:
            self.flush()

    def flush_if_due(self) -> None:
        """Less often as a study goes on, so that a long one does not leave countless files."""
        now = time.monotonic()
        if now - self._written_at > max(_SECONDS_BETWEEN_PARTS, (now - self._began) / 200):
            self.flush()

    def flush(self) -> None:
        if not self._held:
            return
        number, numbered = self._number + 1, list(enumerate(self._held))
        tables = {f"{key}/{n}": getattr(b, key) for n, b in numbered for key in Rows._fields}
        write_archive(self._folder, _name(_POLICIES, number), {}, tables)
        listed = [
            {"variant": b.variant, "trials": b.trials, "shared": b.shared, "own": b.own}
            for b in self._held
        ]
        curves = {f"curves/{n}": batch.curves for n, batch in numbered}
        write_archive(self._folder, _name(_PARTS, number), {"batches": listed}, curves)
        self._number, self._held, self._written_at = number, [], time.monotonic()
