"""Steps as Arrow columns, in the environment's own terms.

A Discrete becomes an int32, an array becomes fixed-size lists of its dtype, and a Dict or Tuple
becomes a struct. If the agents' spaces need different types, the column is a struct of agents.
Arrays are built from buffers, because `pyarrow.array` would import pandas.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from gymnasium import spaces as gym_spaces
from gymnasium.spaces import Space

from distql.envs import spaces
from distql.envs.interface import Interface
from distql.learning.recorder import Transitions, allocate_transitions
from distql.storage.tables import column

MASK, NEW_MASK = "action_mask", "new_action_mask"
_INT32 = np.iinfo(np.int32)


def children(space: Space) -> dict[str, Space] | None:
    """A Dict's or Tuple's spaces, under the names of its struct's fields."""
    if isinstance(space, gym_spaces.Dict):
        return {str(key): child for key, child in space.items()}
    if isinstance(space, gym_spaces.Tuple):
        return {str(index): child for index, child in enumerate(space)}
    return None


def to_arrow(values: np.ndarray | Mapping[str, Any]) -> pa.Array:
    """From an array whose first axis is the rows, or a mapping of such."""
    if isinstance(values, Mapping):
        return pa.StructArray.from_arrays(list(map(to_arrow, values.values())), names=list(values))
    if values.dtype == np.bool_:
        bits = pa.py_buffer(np.packbits(values, axis=None, bitorder="little"))
        array = pa.Array.from_buffers(pa.bool_(), values.size, [None, bits])
    else:
        array = column(values.ravel())
    for size in reversed(values.shape[1:]):
        array = pa.FixedSizeListArray.from_arrays(array, type=pa.list_(array.type, size))
    return array


def _strings(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def with_plain_names(schema: pa.Schema) -> pa.Schema:
    """Shards hold `agent_id` as a dictionary, which costs no space but which Arrow cannot sort."""
    return schema.set(schema.get_field_index("agent_id"), pa.field("agent_id", pa.string()))


def unflattened(space: Space, flat: np.ndarray, vectors: bool = False) -> Any:
    """What `to_arrow` takes. With `vectors`, a Box of any shape stays one vector."""
    leaves = iter(spaces.leaves(space))

    def build(part: Space) -> Any:
        if (inner := children(part)) is not None:
            return {name: build(child) for name, child in inner.items()}
        _, leaf, columns = next(leaves)
        values = flat[:, columns].astype(leaf.dtype, copy=False)
        if vectors and not isinstance(leaf, gym_spaces.Discrete):
            return values
        return values.reshape(len(flat), *leaf.shape)

    return build(space)


def numbers_in(array: pa.Array, count: int) -> np.ndarray:
    """[row, number] from numbers, or lists of any kind. A `ValueError` says what does not fit."""
    rows, each = len(array), 1
    while True:
        if array.null_count:
            raise ValueError("has missing values")
        if pa.types.is_dictionary(array.type):
            array = array.dictionary_decode()
        elif hasattr(array, "value_lengths") and not pa.types.is_map(array.type):
            lengths = array.value_lengths().to_numpy()
            if rows and lengths.min() != lengths.max():
                raise ValueError("has lists of different lengths")
            array, each = array.flatten(), each * int(lengths[0] if len(lengths) else 0)
        else:
            break
    is_number = pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean
    if not any(test(array.type) for test in is_number):
        raise ValueError(f"holds {array.type}, not numbers")
    if rows and each != count:
        raise ValueError(f"has {each:,} numbers in a row, not {count:,}")
    return array.to_numpy(zero_copy_only=False).reshape(rows, count)


def _field(array: pa.Array, name: str) -> pa.Array:
    if not pa.types.is_struct(array.type) or array.type.get_field_index(name) < 0:
        raise ValueError(f"has no field `{name}`")
    return array.flatten()[array.type.get_field_index(name)]


def flattened(space: Space, array: pa.Array) -> np.ndarray:
    """[row, dimension]. A plain list of all the numbers may stand in for a struct."""
    inner = children(space)
    if inner and pa.types.is_struct(array.type):
        return np.hstack([flattened(child, _field(array, name)) for name, child in inner.items()])
    return numbers_in(array, sum(math.prod(leaf.space.shape) for leaf in spaces.leaves(space)))


def _action_values(space: Space, actions: list[Any]) -> np.ndarray:
    """[action, dimension]"""
    return np.array(actions, space.dtype).reshape(len(actions), -1)


def _stored(space: Space) -> Space:
    """Half the width compresses to less than half the size, and twice as fast."""
    if isinstance(space, gym_spaces.Discrete) and abs(int(space.start)) + space.n < _INT32.max:
        return gym_spaces.Discrete(int(space.n), start=int(space.start), dtype=np.int32)
    return space


class AgentColumn:
    """A column whose rows each lie in their own agent's space."""

    def __init__(self, agents: Sequence[str], own_spaces: Sequence[Space]) -> None:
        self.agents, self.spaces = agents, list(map(_stored, own_spaces))
        nothing = np.zeros((0, spaces.MOST_DIMENSIONS))
        types = {to_arrow(unflattened(space, nothing)).type for space in self.spaces}
        self.is_common = len(types) == 1

    def encode(self, flat: np.ndarray, agent: np.ndarray) -> pa.Array:
        """In a struct of agents, the other agents' fields hold zeros."""
        if self.is_common:
            return to_arrow(unflattened(self.spaces[0], flat))
        return to_arrow(
            {
                name: unflattened(space, np.where((agent == number)[:, None], flat, 0))
                for number, (name, space) in enumerate(zip(self.agents, self.spaces, strict=True))
            }
        )

    def decode(self, array: pa.Array, agent: np.ndarray) -> np.ndarray:
        """[row, dimension], padded with zeros as a frame's observations are."""
        if self.is_common:
            return flattened(self.spaces[0], array)
        parts = [
            flattened(space, _field(array, name).filter(to_arrow(agent == number)))
            for number, (name, space) in enumerate(zip(self.agents, self.spaces, strict=True))
        ]
        return _interleaved(parts, agent)


def _interleaved(parts: list[np.ndarray], agent: np.ndarray) -> np.ndarray:
    """From each agent's own rows."""
    shape = len(agent), max(part.shape[1] for part in parts)
    flat = np.zeros(shape, np.result_type(*{part.dtype for part in parts}))
    for number, part in enumerate(parts):
        flat[agent == number, : part.shape[1]] = part
    return flat


class Columns:
    def __init__(self, interface: Interface) -> None:
        self.interface = interface
        self.obs = AgentColumn(interface.agents, interface.observation_spaces)
        self.actions = AgentColumn(interface.agents, interface.action_spaces)
        self.action_values = list(map(_action_values, self.actions.spaces, interface.actions))
        self._names = _strings(interface.agents)
        self.schema = self.batch(allocate_transitions(interface, 0), 0).schema

    def batch(self, rows: Transitions, worker: int) -> pa.RecordBatch:
        """It may share the rows' memory."""
        columns = {
            "eps_id": column(rows.eps_id),
            "t": column(rows.t),
            "worker": column(np.full(len(rows.t), worker, np.int32)),
            "agent_id": pa.DictionaryArray.from_arrays(column(rows.agent), self._names, safe=False),
            "obs": self.obs.encode(rows.obs, rows.agent),
            "actions": self.actions.encode(self._taken(rows), rows.agent),
            "rewards": column(rows.reward),
            "new_obs": self.obs.encode(rows.new_obs, rows.agent),
            "terminateds": to_arrow(rows.terminated),
            "truncateds": to_arrow(rows.truncated),
            "action_prob": column(rows.action_prob),
        }
        if self.interface.has_masks:
            columns |= {MASK: to_arrow(rows.mask), NEW_MASK: to_arrow(rows.new_mask)}
        schema = pa.schema([(name, array.type) for name, array in columns.items()])
        return pa.RecordBatch.from_arrays(list(columns.values()), schema=schema)

    def agent_numbers(self, names: pa.Array) -> np.ndarray:
        """Of an `agent_id` column. A `ValueError` says what does not fit."""
        if names.null_count:
            raise ValueError("has missing values")
        names, agents = names.dictionary_encode(), self.interface.agents
        numbers = {name: number for number, name in enumerate(agents)}
        known = np.array([numbers.get(str(name), -1) for name in names.dictionary.to_pylist()])
        found = known.astype(np.int16)[names.indices.to_numpy()]
        if np.any(found < 0):
            stranger = names[int(found.argmin())].as_py()
            raise ValueError(f"names {stranger!r:.60}, who is not one of {', '.join(agents)}")
        return found

    def _taken(self, rows: Transitions) -> np.ndarray:
        """The actions as the environment took them, flattened."""
        tables = self.action_values
        if all(np.array_equal(table, np.arange(len(table))[:, None]) for table in tables):
            return rows.action[:, None]
        own = [table[rows.action[rows.agent == agent]] for agent, table in enumerate(tables)]
        return _interleaved(own, rows.agent)
