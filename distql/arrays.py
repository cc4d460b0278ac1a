"""Names for the array types used throughout."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Records = Any  # a `numpy.recarray`, whose fields no type checker can know


def records(length: int, **fields: type) -> Records:
    """Zeroed records, whose fields read as attributes in Python and in compiled code."""
    return np.zeros(length, np.dtype(list(fields.items()), align=True)).view(np.recarray)
