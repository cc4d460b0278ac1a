"""Reading a dataset, in batches or in whole episodes."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from gymnasium import spaces as gym_spaces
from gymnasium.spaces import Space

from distql.envs.interface import Interface
from distql.errors import DistqlError, UsageError
from distql.storage.archives import check_version
from distql.storage.folder import Folder
from distql.storage.trajectories import shards
from distql.storage.trajectories.columns import Columns, children, with_plain_names

if TYPE_CHECKING:
    import pyarrow.dataset


def to_numpy(array: pa.Array, space: Space | None = None) -> Any:
    """An array with a row for each of the column's. A struct gives a dict, or its space's tuple."""
    if pa.types.is_struct(array.type):
        inner = (None if space is None else children(space)) or {}
        fields = {f.name: to_numpy(array.field(f.name), inner.get(f.name)) for f in array.type}
        return tuple(fields.values()) if isinstance(space, gym_spaces.Tuple) else fields
    if pa.types.is_fixed_size_list(array.type):
        values = to_numpy(array.flatten())
        return values.reshape(len(array), array.type.list_size, *values.shape[1:])
    if pa.types.is_dictionary(array.type):
        names = np.array(array.dictionary.to_pylist())
        if len(names) == 1:
            return np.broadcast_to(names, len(array))
        return names[array.indices.to_numpy()]
    return array.to_numpy(zero_copy_only=False)


def _rows_of(values: Any, rows: slice) -> Any:
    """Index what `to_numpy` gave."""
    if isinstance(values, np.ndarray):
        return values[rows]
    if isinstance(values, dict):
        return {name: _rows_of(inner, rows) for name, inner in values.items()}
    return tuple(_rows_of(inner, rows) for inner in values)


def episode_bounds(batch: pa.RecordBatch) -> list[int]:
    """Where each episode's rows begin, and then where the last one's end."""
    ids = batch["eps_id"].to_numpy()
    return [0, *(np.flatnonzero(ids[1:] != ids[:-1]) + 1).tolist(), len(ids)]


class Episode(Mapping[str, Any]):
    """Each column's rows for one episode, as `episode["rewards"]` or `episode.rewards`."""

    __slots__ = ("_columns", "_rows")

    def __init__(self, columns: dict[str, Any], rows: slice) -> None:
        self._columns, self._rows = columns, rows

    def __getitem__(self, name: str) -> Any:
        return _rows_of(self._columns[name], self._rows)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._columns:
            raise AttributeError(f"an episode has no column {name!r}")
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"<Episode {self['eps_id'][0]}: {len(self['t']):,} rows>"


class Dataset:
    """The steps that a run recorded, or that `collect` did. Checksums are always verified."""

    def __init__(self, folder: Folder) -> None:
        if not folder.exists(shards.MANIFEST):
            if not folder.exists():
                raise UsageError(f"there is no folder {folder}")
            hint = "train with `record: true`, or use `distql collect`"
            raise UsageError(f"{folder} holds no dataset; {hint}")
        self.folder = folder
        self.manifest: dict[str, Any] = folder.read_json(shards.MANIFEST)
        try:
            check_version(self.manifest, folder.show(shards.MANIFEST))
            self.interface = Interface.from_data(self.manifest["spaces"])
            is_sound = all(shards.SHARD_NAME.fullmatch(s["name"]) for s in self.manifest["shards"])
        except (LookupError, TypeError, ValueError):
            is_sound = False
        if not is_sound:
            raise DistqlError(f"{folder.show(shards.MANIFEST)} is damaged")

    def __repr__(self) -> str:
        rows = self.manifest["rows"]
        return f"<Dataset {self.folder}: {self.manifest['env']['id']}, {rows:,} rows>"

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.interface)

    @cached_property
    def schema(self) -> pa.Schema:
        """With the manifest as its metadata, but for the list of files."""
        about_files = "format", "bytes", "shards"
        description = {k: v for k, v in self.manifest.items() if k not in about_files}
        return shards.described(with_plain_names(self.columns.schema), description)

    @cached_property
    def trajectories(self) -> "pyarrow.dataset.Dataset":
        """Every row, as a `pyarrow.dataset`."""
        import pyarrow.dataset

        listed = self.manifest["shards"]
        for shard in listed:
            shards.read_shard(self.folder, shard)
        return pyarrow.dataset.dataset(
            [self.folder.path(shard["name"]) for shard in listed],
            schema=self.schema,
            format=self.manifest["format"],
            filesystem=self.folder.filesystem,
        )

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Every row, by worker and then in the order taken."""
        for shard in self.manifest["shards"]:
            yield from shards.batches_in(pa.BufferReader(shards.read_shard(self.folder, shard)))

    def batches_of_episodes(self) -> Iterator[pa.RecordBatch]:
        """The same rows, cut so that no episode spans two batches."""
        begun: list[pa.RecordBatch] = []
        for batch in self.batches():
            bounds = episode_bounds(batch)
            if begun and begun[0]["eps_id"][0] == batch["eps_id"][0]:
                begun.append(batch[: bounds.pop(1)])
                bounds[0] = len(begun[-1])
            if len(bounds) == 1:
                continue
            if begun:
                yield pa.concat_batches(begun)
            if len(bounds) > 2:
                yield batch[bounds[0] : bounds[-2]]
            begun = [batch[bounds[-2] :]]
        if begun:
            yield pa.concat_batches(begun)

    def arrays(self, batch: pa.RecordBatch) -> dict[str, Any]:
        """Each column, as `to_numpy` gives it."""
        obs = self.columns.obs
        by_agent = gym_spaces.Dict(list(zip(obs.agents, obs.spaces, strict=True)))
        seen = dict.fromkeys(("obs", "new_obs"), obs.spaces[0] if obs.is_common else by_agent)
        return {name: to_numpy(batch[name], seen.get(name)) for name in batch.column_names}

    def episodes(self) -> Iterator[Episode]:
        """Whole episodes as NumPy arrays, one at a time. A team's rows are in order of time."""
        for batch in self.batches_of_episodes():
            arrays = self.arrays(batch)
            for start, stop in pairwise(episode_bounds(batch)):
                yield Episode(arrays, slice(start, stop))
