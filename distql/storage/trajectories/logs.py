"""Reading steps to learn from: a dataset, or anyone's Arrow or Parquet files with its columns."""

from collections.abc import Callable, Iterator, Mapping
from hashlib import blake2b
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import fs

from distql.envs.interface import Interface
from distql.errors import ConfigError, suggestion
from distql.learning.recorder import Transitions, arrays_of
from distql.storage.folder import Folder
from distql.storage.trajectories import shards
from distql.storage.trajectories.columns import NEW_MASK, Columns, numbers_in
from distql.storage.trajectories.dataset import Dataset

#: Every worker holds them all in memory.
MOST_ROWS = 50_000_000
_SUFFIXES = ".arrow", ".arrows", ".feather", ".ipc", ".parquet"
_TOLERANCE = 1e-4  # of the gap between two levels of an action


def read_log(
    location: str, interface: Interface, names: Mapping[Any, str], most_rows: int
) -> Transitions:
    """Every row, checked against the interface. `names` has the user's names for columns.

    The fields `mask` and `action_prob` are left empty.
    """
    folder, columns, parts, total = Folder(location), Columns(interface), [], 0
    for shown, batches in _files(folder, interface):
        first_row = 0
        try:
            for batch in filter(len, batches):
                if (total := total + len(batch)) > most_rows:
                    raise ValueError(f"goes beyond the {MOST_ROWS:,} rows that `data` may hold")
                parts.append(arrays_of(_Batch(batch, first_row, columns, names).rows()))
                first_row += len(batch)
        except (pa.ArrowException, OSError) as error:
            problem = (
                f"{shown} is damaged, or neither Arrow nor Parquet ({str(error).strip():.100})"
            )
            raise ConfigError("data", problem) from None
        except ValueError as error:
            raise ConfigError("data", f"{shown}: {error}") from None
    if not parts:
        raise ConfigError("data", f"{folder} holds no steps")
    fields = Transitions._fields
    return Transitions(*(np.concatenate([part.pop(name) for part in parts]) for name in fields))


def _files(folder: Folder, interface: Interface) -> Iterator[tuple[str, Iterator[pa.RecordBatch]]]:
    if not folder.exists():
        raise ConfigError("data", f"there is no file or folder {folder}")
    if folder.filesystem.get_file_info(folder.root).is_file:
        yield str(folder), _batches(folder, "")
    elif folder.exists(shards.MANIFEST):
        dataset = Dataset(folder)
        for kind in ("agents", "observation_spaces", "action_spaces"):
            recorded, wanted = getattr(dataset.interface, kind), getattr(interface, kind)
            if recorded != wanted:
                problem = f"{folder} was recorded with {recorded}, but `env` has {wanted}"
                raise ConfigError("data", problem)
        yield str(folder), dataset.batches()
    else:
        found = folder.filesystem.get_file_info(fs.FileSelector(folder.root, recursive=True))
        paths = (info.path.removeprefix(f"{folder.root}/") for info in found if info.is_file)
        visible = [p for p in paths if not any(part[0] in "._" for part in p.split("/"))]
        if "summary.json" in visible and "config.yaml" in visible:
            raise ConfigError("data", f"{folder} recorded no steps; `distql collect` can")
        for name in sorted(path for path in visible if path.endswith(_SUFFIXES)):
            yield folder.show(name), _batches(folder, name)


def _batches(folder: Folder, name: str) -> Iterator[pa.RecordBatch]:
    with folder.reading(name) as file:
        yield from shards.batches_in(file)


class _Batch:
    """Its `ValueError`s name the column, and the row where one is at fault."""

    def __init__(
        self, batch: pa.RecordBatch, first_row: int, columns: Columns, names: Mapping[Any, str]
    ) -> None:
        self._batch, self._first_row, self._names = batch, first_row, names
        self._columns, self._interface = columns, columns.interface
        self._agent = np.zeros(len(batch), np.int16)

    def rows(self) -> Transitions:
        count, interface = len(self._batch), self._interface
        is_team = len(interface.agents) > 1
        if is_team:
            self._agent = self._column("agent_id", self._columns.agent_numbers)
        all_legal = np.ones((count, max(interface.action_counts) * interface.has_masks), np.bool_)
        return Transitions(
            eps_id=self._column("eps_id", _episode_ids, None if is_team else np.zeros(count, int)),
            t=self._column("t", self._whole, None if is_team else np.zeros(count, int)),
            agent=self._agent,
            obs=self._column("obs", self._observations),
            action=self._column("actions", self._actions),
            reward=self._column("rewards", self._rewards),
            new_obs=self._column("new_obs", self._observations),
            terminated=self._column("terminateds", self._flags),
            truncated=self._column("truncateds", self._flags, np.zeros(count, np.bool_)),
            action_prob=np.zeros((count, 0), np.float32),
            mask=np.zeros((count, 0), np.bool_),
            new_mask=(
                self._column(NEW_MASK, self._masks, all_legal) if all_legal.size else all_legal
            ),
        )

    def _column(
        self, role: str, read: Callable[[pa.Array], np.ndarray], default: np.ndarray | None = None
    ) -> np.ndarray:
        name, present = self._names.get(role, role), self._batch.column_names
        if present.count(name) > 1:
            raise ValueError(f"has more than one column `{name}`")
        if name not in present:
            if default is not None and role not in self._names:
                return default
            hint = f"; name yours in `data.columns`, as in {{{role}: yours}}"
            nearest = suggestion(name, set(present) - {"obs", "new_obs"} - {*self._names.values()})
            raise ValueError(f"has no column `{name}`{hint}{nearest}")
        try:
            return read(self._batch[name])
        except (ValueError, pa.ArrowException) as error:
            raise ValueError(f"column `{name}` {error}") from None

    def _require(self, is_sound: np.ndarray, values: np.ndarray, problem: str) -> None:
        if not is_sound.all():
            row = int(is_sound.argmin())
            value = np.array2string(values[row].squeeze(), threshold=20)
            raise ValueError(f"has {value} in row {self._first_row + row:,}, which {problem}")

    def _whole(self, array: pa.Array) -> np.ndarray:
        values = numbers_in(array, 1)[:, 0]
        self._require(_is_whole(values), values, "is not a whole number")
        return values.astype(np.int64)

    def _flags(self, array: pa.Array) -> np.ndarray:
        values = numbers_in(array, 1)[:, 0]
        self._require((values == 0) | (values == 1), values, "is neither true nor false")
        return values != 0

    def _masks(self, array: pa.Array) -> np.ndarray:
        return numbers_in(array, max(self._interface.action_counts)) != 0

    def _rewards(self, array: pa.Array) -> np.ndarray:
        values = numbers_in(array, 1)[:, 0].astype(np.float64)
        self._require(np.isfinite(values), values, "is not finite")
        return values

    def _observations(self, array: pa.Array) -> np.ndarray:
        """A continuous number may pass its bounds, as it may in training."""
        interface, flat = self._interface, self._columns.obs.decode(array, self._agent)
        for agent, dimensions in enumerate(interface.dimensions):
            is_sound = np.ones(len(flat), np.bool_)
            for position, _, low, high, whole in dimensions:
                own = flat[:, position]
                is_sound &= _is_whole(own) & (low <= own) & (own <= high) if whole else own == own
            space = interface.observation_spaces[agent]
            self._require(is_sound | (self._agent != agent), flat, f"is not in {space}")
        return flat.astype(interface.obs_dtype)

    def _actions(self, array: pa.Array) -> np.ndarray:
        """Their numbers in the table."""
        taken = self._columns.actions.decode(array, self._agent)
        numbers = np.zeros(len(taken), np.int32)
        for agent, table in enumerate(self._columns.action_values):
            own = self._agent == agent
            numbers[own] = _numbers_of(taken[own], table)
            space = self._interface.action_spaces[agent]
            self._require(numbers >= 0, taken, f"is none of the {len(table):,} actions in {space}")
        return numbers


def _is_whole(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind != "f":
        return np.ones(len(values), np.bool_)
    return np.isfinite(values) & (values == np.floor(values))


def _episode_ids(array: pa.Array) -> np.ndarray:
    """Ids that are not integers, such as RLlib's strings, are hashed."""
    if array.null_count:
        raise ValueError("has missing values")
    if pa.types.is_integer(array.type):
        return array.to_numpy().astype(np.int64)
    encoded = array.dictionary_encode()
    digests = (blake2b(str(v).encode(), digest_size=8) for v in encoded.dictionary.to_pylist())
    return np.frombuffer(b"".join(d.digest() for d in digests), "<i8")[encoded.indices.to_numpy()]


def _numbers_of(taken: np.ndarray, table: np.ndarray) -> np.ndarray:
    """The row of `table` that equals each row taken, or -1. Its rows are an even grid."""
    both = np.vstack([table, taken[:, : table.shape[1]]]).astype(np.float64)
    cell, is_on_grid = np.zeros(len(both), np.int64), np.ones(len(both), np.bool_)
    for values, levels in zip(both.T, map(np.unique, table.T.astype(np.float64)), strict=True):
        gap = (levels[-1] - levels[0]) / max(len(levels) - 1, 1)
        nearest = np.searchsorted(levels[:-1] + gap / 2, values)
        is_on_grid &= np.abs(levels[nearest] - values) <= _TOLERANCE * gap
        cell = cell * len(levels) + nearest
    action_in = np.zeros(cell[: len(table)].max() + 1, np.int32)
    action_in[cell[: len(table)]] = np.arange(len(table))
    return np.where(is_on_grid, action_in[cell], -1)[len(table) :]
