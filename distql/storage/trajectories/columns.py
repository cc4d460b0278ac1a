"""Steps as Arrow columns, in the environment's own terms.

A number keeps its dtype, an array becomes fixed-size lists, and a Dict or Tuple becomes a struct.
If the agents' spaces need different types, the column is a struct with a field for each agent.
Arrays are built from buffers, because `pyarrow.array` would import pandas.
"""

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


def _unflattened(space: Space, flat: np.ndarray) -> Any:
    leaves = iter(spaces.leaves(space))

    def build(part: Space) -> Any:
        if (inner := children(part)) is not None:
            return {name: build(child) for name, child in inner.items()}
        _, leaf, columns = next(leaves)
        return flat[:, columns].astype(leaf.dtype, copy=False).reshape(len(flat), *leaf.shape)

    return build(space)


def _action_values(space: Space, actions: list[Any]) -> np.ndarray:
    """[action, dimension]"""
    return np.array(actions, space.dtype).reshape(len(actions), -1)


def _stored_action_space(space: Space) -> Space:
    if isinstance(space, gym_spaces.Discrete) and abs(int(space.start)) + space.n < _INT32.max:
        return gym_spaces.Discrete(int(space.n), start=int(space.start), dtype=np.int32)
    return space


class AgentColumn:
    """A column whose rows each lie in their own agent's space."""

    def __init__(self, agents: Sequence[str], own_spaces: Sequence[Space]) -> None:
        self.agents, self.spaces = agents, own_spaces
        nothing = np.zeros((0, spaces.MOST_DIMENSIONS))
        types = {to_arrow(_unflattened(space, nothing)).type for space in own_spaces}
        self.is_common = len(types) == 1

    def encode(self, flat: np.ndarray, agent: np.ndarray) -> pa.Array:
        """In a struct of agents, the other agents' fields hold zeros."""
        if self.is_common:
            return to_arrow(_unflattened(self.spaces[0], flat))
        return to_arrow(
            {
                name: _unflattened(space, np.where((agent == number)[:, None], flat, 0))
                for number, (name, space) in enumerate(zip(self.agents, self.spaces, strict=True))
            }
        )


class Columns:
    def __init__(self, interface: Interface) -> None:
        self.interface = interface
        self.obs = AgentColumn(interface.agents, interface.observation_spaces)
        action_spaces = list(map(_stored_action_space, interface.action_spaces))
        self.actions = AgentColumn(interface.agents, action_spaces)
        self.action_values = list(map(_action_values, action_spaces, interface.actions))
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

    def _taken(self, rows: Transitions) -> np.ndarray:
        """The actions as the environment took them, flattened."""
        tables = self.action_values
        if all(np.array_equal(table, np.arange(len(table))[:, None]) for table in tables):
            return rows.action[:, None]
        shape = len(rows.t), max(table.shape[1] for table in tables)
        taken = np.zeros(shape, np.result_type(*{table.dtype for table in tables}))
        for agent, table in enumerate(tables):
            own = rows.agent == agent
            taken[own, : table.shape[1]] = table[rows.action[own]]
        return taken
