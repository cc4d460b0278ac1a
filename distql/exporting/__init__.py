"""Datasets in other tools' formats. Each is streamed, and appears whole or not at all."""

from distql.errors import UsageError, suggestion
from distql.exporting.minari import write_minari
from distql.exporting.npz import write_npz
from distql.exporting.parquet import write_parquet
from distql.storage.folder import Location
from distql.storage.trajectories.dataset import Dataset

_WRITERS = {"parquet": write_parquet, "minari": write_minari, "npz": write_npz}


def export_dataset(dataset: Dataset, to: str, out: Location) -> None:
    if to not in _WRITERS:
        hint = suggestion(to, _WRITERS) or f"; expected {', '.join(_WRITERS)}"
        raise UsageError(f"cannot export to {to!r}{hint}")
    if not dataset.manifest["rows"]:
        raise UsageError(f"{dataset.folder} holds no steps")
    _WRITERS[to](dataset, out)
