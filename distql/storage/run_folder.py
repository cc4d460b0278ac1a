"""What a run's folder holds, and under which names."""

import re
from datetime import datetime
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

from distql.config.model import Config
from distql.config.reading import Source
from distql.config.yaml_files import Document, to_yaml
from distql.errors import DistqlError, UsageError
from distql.storage.archives import Checkpoint, check_version, read_checkpoint, write_checkpoint
from distql.storage.folder import Folder, Location

CONFIG = "config.yaml"
SUMMARY = "summary.json"
METRICS = "metrics.parquet"
MERGES = "merges.parquet"
POLICY = "policy.npz"
BEST_POLICY = "best.npz"
SNAPSHOTS = "snapshots"

_CHECKPOINT = re.compile(r"checkpoint-(\d+)\.npz")
_CHECKPOINTS_KEPT = 2
#: A config that holds a large game takes seconds to parse, and a command asks for it often.
_parsed = lru_cache(1)(Document)


def snapshot_name(number: int) -> str:
    return f"{SNAPSHOTS}/{number}.npz"


class RunFolder(Folder):
    @classmethod
    def fresh(cls, parent: Location, name: str) -> "RunFolder":
        """A new folder under `parent`, claimed so that no other process gets the same one."""
        stem = f"{parent}/{name}-{datetime.now():%Y%m%d-%H%M%S}"
        for number in count(1):
            path = Path(stem if number == 1 else f"{stem}-{number}")
            try:
                path.mkdir(parents=True)
            except FileExistsError:
                continue
            except OSError as error:
                raise DistqlError(f"cannot write {path}: {error.strerror}") from None
            return cls(path)
        raise AssertionError

    def write_config(self, config: Config) -> None:
        self.write(CONFIG, to_yaml(config.as_data()))

    def source(self) -> Source:
        self._require(CONFIG)
        return Source.of_document(_parsed(self.read(CONFIG), self.show(CONFIG)), Path(self.root))

    def summary(self) -> dict[str, Any]:
        self._require(SUMMARY)
        summary = self.read_json(SUMMARY)
        check_version(summary, self.show(SUMMARY))
        return summary

    def _require(self, name: str) -> None:
        if self.exists(name):
            return
        if not self.exists():
            raise UsageError(f"there is no folder {self}")
        if self.exists(CONFIG):
            raise UsageError(f"{self} has not reached its first checkpoint")
        raise UsageError(f"{self} is not a run: it has no {name}")

    def checkpoints(self) -> list[str]:
        """Newest first."""
        found = filter(None, map(_CHECKPOINT.fullmatch, self.names()))
        return [match[0] for match in sorted(found, key=lambda match: -int(match[1]))]

    def add_checkpoint(self, checkpoint: Checkpoint, steps: int) -> None:
        write_checkpoint(self, f"checkpoint-{steps}.npz", checkpoint)
        for old in self.checkpoints()[_CHECKPOINTS_KEPT:]:
            self.delete(old)

    def last_checkpoint(self) -> Checkpoint | None:
        """If it cannot be read, the error offers an older one that can."""
        names = self.checkpoints()
        try:
            return read_checkpoint(self, names[0]) if names else None
        except DistqlError as error:
            good = next(filter(self._is_readable, names[1:]), None)
            offer = f"to go on from an older one: distql resume {self} --checkpoint {good}"
            raise DistqlError(f"{error}; {offer if good else 'no older one is left'}") from None

    def go_back_to(self, name: str) -> None:
        """Set newer checkpoints aside, so that this one is the last."""
        names = self.checkpoints()
        if name not in names:
            raise UsageError(f"{self} has no {name}; it has {', '.join(names) or 'no checkpoint'}")
        read_checkpoint(self, name)
        for newer in names[: names.index(name)]:
            self.filesystem.move(self.path(newer), self.path(f"{newer}.set-aside"))

    def _is_readable(self, name: str) -> bool:
        try:
            return bool(read_checkpoint(self, name))
        except DistqlError:
            return False
