"""A Minari dataset in its Arrow format.

Minari's own writer measures the whole folder after each episode, which takes quadratic time. So
the files are written here, and Minari supplies only its version and its form of the spaces.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import gymnasium
import numpy as np
import pyarrow as pa

from distql.errors import UsageError
from distql.exporting.targets import new_folder
from distql.storage.folder import Folder, Location
from distql.storage.trajectories.columns import MASK, NEW_MASK, flattened, to_arrow, unflattened
from distql.storage.trajectories.dataset import Dataset, episode_bounds, to_numpy


def write_minari(dataset: Dataset, out: Location) -> None:
    if len(agents := dataset.interface.agents) > 1:
        problem = f"Minari has no multi-agent format, and {dataset.folder} has {len(agents)} agents"
        raise UsageError(f"{problem}; export to parquet or npz")
    metadata = _metadata(dataset)
    with new_folder(out, "data") as folder:
        size = sum(_write_episode(folder, *pair) for pair in enumerate(_episodes(dataset)))
        name = re.sub(r"[^-\w]", "_", folder.root.rpartition("/")[2])
        identity = {"dataset_id": name if re.search(r".-v\d+$", name) else f"{name}-v0"}
        metadata |= identity | {"dataset_size": round(size / 1e6, 1)}
        folder.write_json("data/metadata.json", metadata)


def _metadata(dataset: Dataset) -> dict[str, Any]:
    try:
        import minari
        from minari.serialization import serialize_space
    except ImportError:
        raise UsageError("this export needs Minari: pip install 'distql[minari]'") from None

    manifest, interface = dataset.manifest, dataset.interface
    metadata = {
        "total_episodes": manifest["episodes"],
        "total_steps": manifest["rows"],
        "data_format": "arrow",
        "jpeg_encoding": False,
        "observation_space": serialize_space(interface.observation_spaces[0]),
        "action_space": serialize_space(interface.action_spaces[0]),
        "minari_version": minari.__version__,
        "algorithm_name": json.dumps(manifest["policy"]),
        "description": f"Recorded by distql in {manifest['env']['id']}, seed {manifest['seed']}.",
    }
    env = manifest["env"]
    if (spec := gymnasium.registry.get(env["id"])) and not env.get("wrappers"):
        limit = env["max_episode_steps"] if env["max_episode_steps"] > 0 else None
        spec = replace(spec, kwargs=spec.kwargs | env.get("kwargs", {}), max_episode_steps=limit)
        if isinstance(spec.entry_point, str):
            metadata["env_spec"] = spec.to_json()
    return metadata


def _episodes(dataset: Dataset) -> Iterator[pa.RecordBatch]:
    for batch in dataset.batches_of_episodes():
        bounds = episode_bounds(batch)
        padded = _with_last_rows(dataset, batch, np.array(bounds[1:]))
        for start, stop in pairwise(bound + added for added, bound in enumerate(bounds)):
            yield padded[start:stop]


def _with_last_rows(dataset: Dataset, batch: pa.RecordBatch, ends: np.ndarray) -> pa.RecordBatch:
    """Each episode gets one more row, of its last observation and otherwise zeros."""

    def closed(values: np.ndarray, following: np.ndarray | None = None) -> np.ndarray:
        return np.insert(values, ends, 0 if following is None else following[ends - 1], axis=0)

    [observed], [acted] = dataset.interface.observation_spaces, dataset.interface.action_spaces
    obs = closed(flattened(observed, batch["obs"]), flattened(observed, batch["new_obs"]))
    infos = {"action_prob": closed(to_numpy(batch["action_prob"]))}
    if dataset.interface.has_masks:
        infos[MASK] = closed(to_numpy(batch[MASK]), to_numpy(batch[NEW_MASK]))
    columns = {
        "observations": unflattened(observed, obs, vectors=True),
        "actions": unflattened(acted, closed(flattened(acted, batch["actions"])), vectors=True),
        "rewards": closed(to_numpy(batch["rewards"])),
        "terminations": closed(to_numpy(batch["terminateds"])),
        "truncations": closed(to_numpy(batch["truncateds"])),
        "infos": infos,
    }
    return pa.RecordBatch.from_struct_array(to_arrow(columns))


def _write_episode(folder: Folder, number: int, rows: pa.RecordBatch) -> int:
    """Returns the bytes written. `Folder.write` would wait for the disk twice an episode."""
    files, path = folder.filesystem, folder.path(f"data/{number}")
    files.create_dir(path)
    with files.open_output_stream(f"{path}/part-0.arrow") as file:
        with pa.ipc.new_file(file, rows.schema) as writer:
            writer.write_batch(rows)
        size = file.tell()
    with files.open_output_stream(f"{path}/metadata.json") as file:
        return size + file.write(json.dumps({"id": number, "total_steps": len(rows) - 1}).encode())
