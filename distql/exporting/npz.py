"""One .npz file with D4RL's keys."""

import zipfile
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete

from distql.exporting.targets import NewFile
from distql.storage.folder import Location
from distql.storage.trajectories.columns import MASK, AgentColumn
from distql.storage.trajectories.dataset import Dataset, episode_bounds, to_numpy

Reader = Callable[[pa.RecordBatch], np.ndarray]


def write_npz(dataset: Dataset, out: Location) -> None:
    """An archive holds one array after another, so the dataset is read once for each."""
    rows = dataset.manifest["rows"]
    with (
        NewFile(out).created() as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for key, read in _readers(dataset).items():
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                for number, batch in enumerate(_batches(dataset)):
                    values = np.ascontiguousarray(read(batch))
                    if number == 0:
                        header = np.lib.format.header_data_from_array_1_0(values)
                        header["shape"] = rows, *values.shape[1:]
                        np.lib.format.write_array_header_1_0(member, header)
                    member.write(values.tobytes())


def _batches(dataset: Dataset) -> Iterator[pa.RecordBatch]:
    """D4RL has no teams, so each agent's part in an episode becomes an episode."""
    if len(dataset.interface.agents) == 1:
        yield from dataset.batches()
        return
    for batch in dataset.batches_of_episodes():
        lengths = np.diff(episode_bounds(batch))
        episode = np.repeat(np.arange(len(lengths)), lengths)
        yield batch.take(np.lexsort((dataset.columns.agent_numbers(batch["agent_id"]), episode)))


def _readers(dataset: Dataset) -> dict[str, Reader]:
    columns = dataset.columns

    def plain(name: str) -> Reader:
        return lambda batch: to_numpy(batch[name])

    def agent(batch: pa.RecordBatch) -> np.ndarray:
        return columns.agent_numbers(batch["agent_id"])

    def in_space(name: str, kind: AgentColumn) -> Reader:
        is_array = isinstance(kind.spaces[0], Box | Discrete | MultiBinary | MultiDiscrete)
        if kind.is_common and is_array:
            return plain(name)
        return lambda batch: kind.decode(batch[name], agent(batch))

    readers: dict[str, Reader] = {
        "observations": in_space("obs", columns.obs),
        "actions": in_space("actions", columns.actions),
        "rewards": plain("rewards"),
        "next_observations": in_space("new_obs", columns.obs),
        "terminals": plain("terminateds"),
        "timeouts": lambda batch: to_numpy(batch["truncateds"]) & ~to_numpy(batch["terminateds"]),
        "infos/action_log_probs": lambda batch: np.log(to_numpy(batch["action_prob"])),
    }
    if dataset.interface.has_masks:
        readers[f"infos/{MASK}"] = plain(MASK)
    if len(dataset.interface.agents) > 1:
        readers |= {"infos/eps_id": plain("eps_id"), "infos/agent": agent}
    return readers
