"""The driver's own account of a run. Checkpoints hold it as JSON."""

from copy import copy
from dataclasses import dataclass, field
from typing import Any

from distql.storage.trajectories.shards import Shard

_MOST_MERGES_LOGGED = 400


@dataclass
class Ledger:
    steps: list[int]  # each worker's, as merged
    episodes: list[int]
    rounds: int = 0
    interval: int = 0  # the last round's steps per worker
    last_rows: int = 0
    last_greedy_changes: int = 0
    train_seconds: float = 0.0
    busy_seconds: float = 0.0  # summed over workers
    restarts: int = 0
    stopped_by: str | None = None  # "budget", "max_time", "score" or "stable"
    merges: list[dict[str, float]] = field(default_factory=list)
    merge_stride: int = 1
    surveys: list[dict[str, Any]] = field(default_factory=list)
    surveyed_at: int = 0  # in the budget's unit, like `evaluated_at`
    evaluations: list[dict[str, Any]] = field(default_factory=list)
    evaluated_at: int = 0
    shards: list[Shard] = field(default_factory=list)

    @classmethod
    def start(cls, workers: int) -> "Ledger":
        return cls([0] * workers, [0] * workers)

    def as_data(self) -> dict[str, Any]:
        """Entries of the lists are never changed, so a copy of each list is enough."""
        return {name: copy(value) for name, value in vars(self).items()}

    def copy(self) -> "Ledger":
        return Ledger(**self.as_data())

    def spent(self, unit: str) -> int:
        return sum(self.steps if unit == "steps" else self.episodes)

    def log_merge(self, entry: dict[str, float]) -> None:
        """Keeps every merge at first, then every second, and so on, so that the log stays small."""
        if self.rounds % self.merge_stride == 0:
            self.merges.append(entry)
        if len(self.merges) > _MOST_MERGES_LOGGED:
            self.merges, self.merge_stride = self.merges[::2], 2 * self.merge_stride
        self.rounds += 1
