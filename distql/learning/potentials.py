"""The potentials that the `shaping` section can name."""

import ctypes
import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numba
import numpy as np

from distql import references
from distql.arrays import Floats
from distql.config.shaping import GOAL_DISTANCE, ShapingSettings
from distql.envs.task import Task
from distql.errors import ConfigError
from distql.learning.shaping import Shaping

_Pointer = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.POINTER(ctypes.c_double), ctypes.c_int64)


class Tabulated(Shaping):
    potentials: Floats  # [cell]

    def potential(self, obs: Floats, agent: int) -> float:
        cell = int(obs[agent, 0])
        return self.potentials[cell] if 0 <= cell < len(self.potentials) else math.nan

    def shapes(self) -> bool:
        return True


class Called(Shaping):
    """A user's function behind a pointer, so that editing it does not recompile the loop."""

    call: Any
    row: Floats
    scale: float

    def potential(self, obs: Floats, agent: int) -> float:
        for column in range(obs.shape[1]):
            self.row[column] = obs[agent, column]
        return self.scale * self.call(self.row.ctypes, obs.shape[1])

    def shapes(self) -> bool:
        return True


def build_shaping(settings: ShapingSettings, task: Task) -> Shaping:
    if settings is None:
        return Shaping()
    if settings.potential != GOAL_DISTANCE:
        function = references.load(settings.potential, "shaping.potential")
        if not callable(function):
            raise ConfigError("shaping.potential", "expected a function of the observation")
        row = np.zeros(sum(map(len, task.interface.dimensions)))
        return Called(_pointer_to(function), row, settings.scale)
    if not task.grid or not any("G" in row for row in task.grid.rows):
        problem = f"{GOAL_DISTANCE} needs a grid with a goal and no wrappers; name a function"
        raise ConfigError("shaping.potential", problem)
    return Tabulated(-settings.scale * _goal_distances(tuple(task.grid.rows)))


@lru_cache(maxsize=4)
def _goal_distances(rows: tuple[str, ...]) -> Floats:
    """Rows plus columns to the nearest goal, whatever lies between."""
    from scipy.ndimage import distance_transform_cdt

    elsewhere = np.array([list(row) for row in rows]) != "G"
    return distance_transform_cdt(elsewhere, metric="taxicab").ravel().astype(np.float64)


#: The machine code behind a pointer lives only as long as its owner.
_pointers: dict[Callable[..., float], tuple[Any, Any]] = {}


def _pointer_to(function: Callable[..., float]) -> Any:
    """Compiled if Numba can, or else called back. If the function raises, it gives NaN."""
    if function not in _pointers:
        try:
            compiled = numba.njit("float64(float64[::1])", boundscheck=True)(
                getattr(function, "py_func", function)
            )
            signature = numba.float64(numba.types.CPointer(numba.float64), numba.int64)
            owner = numba.cfunc(signature)(_guarded(compiled, numba.carray))
            _pointers[function] = _Pointer(owner.address), owner
        except Exception:  # Numba has many ways to say that it cannot
            _pointers[function] = _Pointer(_guarded(function, np.ctypeslib.as_array)), None
    return _pointers[function][0]


def _guarded(function: Callable[..., float], as_array: Any) -> Callable[[Any, int], float]:
    def call(address: Any, length: int) -> float:
        try:
            return float(function(as_array(address, (length,))))
        except Exception:
            return math.nan

    return call
