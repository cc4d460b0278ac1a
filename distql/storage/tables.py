"""Tables of results as Parquet."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from distql.errors import DistqlError
from distql.storage.folder import Folder


def column(values: np.ndarray) -> pa.Array:
    """A numeric column without a copy. `pyarrow.array` would first import pandas, if installed."""
    values = np.ascontiguousarray(values)
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])


def write_table(folder: Folder, name: str, table: pa.Table | Mapping[str, Any]) -> None:
    if isinstance(table, Mapping):
        columns = [column(np.asarray(values)) for values in table.values()]
        table = pa.Table.from_arrays(
            columns, schema=pa.schema(zip(table, (c.type for c in columns), strict=True))
        )
    with folder.writing(name) as file:
        pq.write_table(table, file, compression="zstd")


def read_table(folder: Folder, name: str) -> pa.Table:
    with folder.reading(name) as file:
        try:
            return pq.ParquetFile(file).read()
        except (pa.ArrowException, OSError):
            raise DistqlError(f"{folder.show(name)} is damaged") from None
