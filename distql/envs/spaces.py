"""Gymnasium spaces as plain data, and observations as flat rows of numbers."""

import math
import operator
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.spaces import Space

from distql.errors import ConfigError

#: The key under which an observation or an `info` holds the legal actions.
MASK_KEY = "action_mask"
MOST_DIMENSIONS = 10_000

_LEAVES = (spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary, spaces.Box)


class Leaf(NamedTuple):
    """A space with no spaces inside, and the columns that it fills in a flat observation."""

    path: tuple[str | int, ...]
    space: Any
    columns: slice


class Dimension(NamedTuple):
    """One number of an observation."""

    position: int  # in its agent's flat observation
    path: tuple[str | int, ...]  # of its leaf
    low: float
    high: float
    whole: bool


def _walk(space: Any, path: tuple[str | int, ...]) -> Iterator[tuple[tuple[str | int, ...], Any]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        children = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        for key, child in children:
            yield from _walk(child, (*path, key))
    elif isinstance(space, _LEAVES):
        yield path, space
    else:
        kinds = "Discrete, MultiDiscrete, MultiBinary, Box, Tuple and Dict"
        raise ConfigError("env.id", f"distql reads {kinds} spaces, not {space}")


def leaves(space: Space) -> list[Leaf]:
    found, first = [], 0
    for path, leaf in _walk(space, ()):
        found.append(Leaf(path, leaf, slice(first, first + math.prod(leaf.shape))))
        first = found[-1].columns.stop
    if first > MOST_DIMENSIONS:
        problem = f"an observation has {first:,} numbers, and a table takes {MOST_DIMENSIONS:,}"
        raise ConfigError("env.id", f"{problem} at most; summarise it with `env.wrappers`")
    return found


def _bounds(leaf: Any) -> tuple[Any, Any]:
    if isinstance(leaf, spaces.Box):
        return leaf.low, leaf.high
    if isinstance(leaf, spaces.MultiBinary):
        return np.zeros(leaf.shape), np.ones(leaf.shape)
    count = leaf.n if isinstance(leaf, spaces.Discrete) else leaf.nvec
    return leaf.start, leaf.start + count - 1


def holds_integers(space: Space) -> bool:
    return all(leaf.space.dtype.kind in "iub" for leaf in leaves(space))


def dimensions(space: Space, whole_floats: bool = False) -> list[Dimension]:
    """`whole_floats` says that the space's floats are whole numbers all the same."""
    return [
        Dimension(position, path, low, high, whole_floats or leaf.dtype.kind in "iub")
        for path, leaf, columns in leaves(space)
        for position, low, high in zip(
            range(columns.start, columns.stop),
            *(np.ravel(bound).astype(float).tolist() for bound in _bounds(leaf)),
            strict=True,
        )
    ]


def writer(space: Space, row: np.ndarray) -> Callable[[Any], None]:
    """A fast function that flattens an observation into `row`."""
    if isinstance(space, spaces.Discrete):
        return _scalar_writer(row, 0)
    parts = []
    for path, leaf, columns in leaves(space):
        if leaf.shape:
            parts.append((path, _array_writer(row[columns].reshape(leaf.shape))))
        else:
            parts.append((path, _scalar_writer(row, columns.start)))
    if isinstance(space, _LEAVES):
        return parts[0][1]

    def write(obs: Any) -> None:
        for path, write_leaf in parts:
            write_leaf(reduce(operator.getitem, path, obs))

    return write


def _scalar_writer(row: np.ndarray, column: int) -> Callable[[Any], None]:
    cells = row.data

    def write(value: Any) -> None:
        try:
            cells[column] = value
        except TypeError:
            _array_writer(row[column : column + 1])(np.reshape(value, 1))

    return write


def _array_writer(target: np.ndarray) -> Callable[[Any], None]:
    shape, integers = target.shape, target.dtype.kind == "i"

    def write(value: Any) -> None:
        array = np.asarray(value)
        if array.shape != shape:
            raise ValueError(f"expected shape {shape}, not {array.shape}")
        if integers and array.dtype.kind not in "iub" and not np.all(array == np.floor(array)):
            raise ValueError("expected whole numbers")
        target[...] = array

    return write


def describe(space: Any) -> dict[str, Any]:
    """As JSON data, which `rebuild` reads. Bounds are text, since JSON has no infinity."""
    match space:
        case spaces.Dict():
            return {"type": "Dict", "spaces": {key: describe(s) for key, s in space.items()}}
        case spaces.Tuple():
            return {"type": "Tuple", "spaces": [describe(child) for child in space]}
        case spaces.MultiBinary():
            return {"type": "MultiBinary", "n": np.asarray(space.n).tolist()}
        case spaces.Box():
            fields = {"low": space.low.astype(str), "high": space.high.astype(str)}
        case spaces.MultiDiscrete():
            fields = {"nvec": space.nvec, "start": space.start}
        case _:
            fields = {"n": space.n, "start": space.start}
    kind = next(leaf.__name__ for leaf in _LEAVES if isinstance(space, leaf))
    return {"type": kind, "dtype": str(space.dtype)} | {k: v.tolist() for k, v in fields.items()}


def rebuild(description: dict[str, Any]) -> Space:
    fields = dict(description)
    match fields.pop("type"):
        case "Dict":
            return spaces.Dict([(key, rebuild(s)) for key, s in fields["spaces"].items()])
        case "Tuple":
            return spaces.Tuple(map(rebuild, fields["spaces"]))
        case "Box":
            dtype = np.dtype(fields["dtype"])
            low, high = (np.array(fields[bound]) for bound in ("low", "high"))
            if dtype.kind == "b":
                low, high = low == "True", high == "True"
            return spaces.Box(low.astype(dtype), high.astype(dtype), dtype=dtype.type)
        case kind:
            return {leaf.__name__: leaf for leaf in _LEAVES}[kind](**fields)
