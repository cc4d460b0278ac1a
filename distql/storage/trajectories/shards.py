"""Shards, and the manifest that says which of them make up the dataset."""

import json
import math
import re
import uuid
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from distql.errors import DistqlError
from distql.storage.archives import FORMAT_VERSION
from distql.storage.folder import PARTIAL, Folder

TRAJECTORIES = "trajectories"
MANIFEST = "dataset.json"
BATCH_ROWS = 1 << 17
SHARD_NAME = re.compile(rf"{TRAJECTORIES}/\d+-\d+-\w+\.(arrow|parquet)")

#: What a checkpoint lists about a shard. `name` is its path in the folder. A `provisional` one
#: holds only rows that the worker will write again if the run goes on. One with `totals` has its
#: worker's counts and sums of returns so far.
Shard = dict[str, Any]


def new_shard_name(worker: int, first_row: int, file_format: str) -> str:
    """Names sort in order, and are never reused: a worker given up for lost may still write."""
    return f"{TRAJECTORIES}/{worker:04}-{first_row:013}-{uuid.uuid4().hex[:8]}.{file_format}"


def described(schema: pa.Schema, description: dict[str, Any]) -> pa.Schema:
    """So that a file which is copied on its own still says what it is."""
    header = {"format_version": FORMAT_VERSION} | description
    return schema.with_metadata({"distql": json.dumps(header)})


def parquet_writer(sink: Any, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(sink, schema, compression="zstd", write_page_checksum=True)


class Draft:
    """A shard that grows in memory, compressed."""

    def __init__(self, schema: pa.Schema, file_format: str) -> None:
        self.rows, self._sink = 0, pa.BufferOutputStream()
        if file_format == "parquet":
            self._writer = parquet_writer(self._sink, schema)
        else:
            options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
            self._writer = pa.ipc.new_file(self._sink, schema, options=options)

    @property
    def size(self) -> int:
        return self._sink.tell()

    def add(self, batch: pa.RecordBatch) -> None:
        self._writer.write_batch(batch)
        self.rows += batch.num_rows

    def finish(self, name: str) -> tuple[Shard, pa.Buffer]:
        self._writer.close()
        content = self._sink.getvalue()
        shard = {"name": name, "rows": self.rows, "bytes": content.size}
        return shard | {"crc32": zlib.crc32(content)}, content


def read_shard(folder: Folder, shard: Shard) -> bytes:
    """The file's content, if it is what was written."""
    content = folder.read(shard["name"])
    if (len(content), zlib.crc32(content)) != (shard["bytes"], shard["crc32"]):
        raise DistqlError(f"{folder.show(shard['name'])} is damaged: its checksum has changed")
    return content


def batches_in(file: pa.NativeFile) -> Iterator[pa.RecordBatch]:
    """Of a Parquet file, or of an Arrow file or stream."""
    magic = file.read(6)
    file.seek(0)
    if magic.startswith(b"PAR1"):
        yield from pq.ParquetFile(file, page_checksum_verification=True).iter_batches(BATCH_ROWS)
    elif magic == b"ARROW1":
        reader = pa.ipc.open_file(file)
        yield from map(reader.get_batch, range(reader.num_record_batches))
    else:
        yield from pa.ipc.open_stream(file)


def publish(folder: Folder, description: dict[str, Any], shards: list[Shard]) -> dict[str, Any]:
    """Make the folder's dataset exactly these shards: describe them, and delete any others.

    No worker may be writing. Returns the manifest.
    """
    present = _own_files(folder)
    totals = {shard["worker"]: shard["totals"] for shard in shards if "totals" in shard}
    # After going back to an older checkpoint, its provisional shards are gone.
    kept = [shard for shard in shards if shard["name"] in present or not shard.get("provisional")]
    listed = [
        {key: shard[key] for key in ("name", "rows", "bytes", "crc32")}
        for shard in sorted(kept, key=lambda shard: shard["name"])
    ]
    counts = {key: sum(shard[key] for shard in listed) for key in ("rows", "bytes")}
    manifest = {"format_version": FORMAT_VERSION} | counts | _statistics(list(totals.values()))
    manifest |= description | {"shards": listed}
    try:
        folder.write_json(MANIFEST, manifest)
    finally:  # on a full disk too
        for name in present - {shard["name"] for shard in listed}:
            folder.delete(name)
    return manifest


def _own_files(folder: Folder) -> set[str]:
    """Shards, whole or not. Anything else among them is the user's."""
    if folder.is_local and Path(folder.path(TRAJECTORIES)).is_file():
        return set()
    names = (f"{TRAJECTORIES}/{name}" for name in folder.names(TRAJECTORIES))
    return {name for name in names if SHARD_NAME.fullmatch(name) or name.endswith(PARTIAL)}


def _statistics(totals: list[dict[str, Any]]) -> dict[str, Any]:
    steps, episodes, total, squares = (
        sum(own[key] for own in totals) for key in ("steps", "episodes", "sum", "squares")
    )
    returns = None
    if episodes:
        mean = total / episodes
        returns = {
            "mean": mean,
            "std": math.sqrt(max(squares / episodes - mean * mean, 0)),
            "min": min(own["min"] for own in totals),
            "max": max(own["max"] for own in totals),
        }
    return {"steps": steps, "episodes": episodes, "returns": returns}
