"""Writing the steps that a worker takes as trajectory shards."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa

from distql.config.datasets import RecordOptions
from distql.config.model import Config
from distql.envs.task import Task
from distql.learning.recorder import Transitions
from distql.storage.folder import Folder
from distql.storage.trajectories import shards as shard_files
from distql.storage.trajectories.columns import Columns
from distql.storage.trajectories.shards import Draft, Shard, new_shard_name


class Parcel(NamedTuple):
    """A whole file for the driver to write, from a worker that cannot reach the folder."""

    name: str
    content: bytes


def deliver(folder: Folder | None, parcels: list[Parcel]) -> None:
    for name, content in parcels:
        assert folder
        folder.write(name, content)


@dataclass(frozen=True)
class Subject:
    """What a dataset is a record of."""

    task: Task
    env: dict[str, Any]  # the config's section
    policy: dict[str, Any]
    seed: int
    workers: int
    options: RecordOptions

    @classmethod
    def of_training(cls, task: Task, config: Config) -> "Subject":
        options = config.record if isinstance(config.record, RecordOptions) else RecordOptions()
        data = config.as_data()
        policy = {"kind": "training", "learner": data["learner"]}
        return cls(task, data["env"], policy, config.seed, config.train.workers, options)

    def description(self) -> dict[str, Any]:
        return self.options.model_dump() | {
            "env": self.env,
            "spaces": self.task.interface.as_data(),
            "shared_reward": self.task.shared_reward,
            "policy": self.policy,
            "seed": self.seed,
            "workers": self.workers,
        }


class ShardWriter:
    """Turns one worker's rows into files, or into parcels if it has no folder."""

    def __init__(
        self, subject: Subject, worker: int, folder: Folder | None, shard_bytes: int
    ) -> None:
        self._subject, self._worker, self._folder = subject, worker, folder
        self._shard_bytes = shard_bytes
        self._draft: Draft | None = None
        self.rows_written = 0
        self.written: list[Shard] = []
        self.parcels: list[Parcel] = []

    def add(self, rows: Transitions) -> None:
        """A full shard waits for more rows, so that every `seal` has one to carry its totals."""
        if not len(rows.t):
            return
        if self._draft and self._draft.size >= self._shard_bytes:
            self.finish()
        self._draft = self._draft or Draft(self._schema, self._subject.options.format)
        self._draft.add(self._columns.batch(rows, self._worker))

    def finish(self, provisional: bool = False) -> None:
        draft, self._draft = self._draft, None
        if not draft:
            return
        name = new_shard_name(self._worker, self.rows_written, self._subject.options.format)
        shard, content = draft.finish(name)
        if self._folder:
            self._folder.write(name, content)
        else:
            self.parcels.append(Parcel(name, content.to_pybytes()))
        self.written.append(shard | {"worker": self._worker, "provisional": provisional})
        self.rows_written += 0 if provisional else draft.rows

    @cached_property
    def _columns(self) -> Columns:
        return Columns(self._subject.task.interface)

    @cached_property
    def _schema(self) -> pa.Schema:
        return shard_files.described(self._columns.schema, self._subject.description())
