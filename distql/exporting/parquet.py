"""Parquet files with a dataset card, laid out as the Hugging Face Hub expects."""

import json
import os
from collections.abc import Iterable
from itertools import chain, islice
from typing import BinaryIO

import pyarrow as pa

from distql.exporting.targets import NewFile, new_folder
from distql.storage.folder import Location
from distql.storage.trajectories.columns import MASK, NEW_MASK
from distql.storage.trajectories.dataset import Dataset
from distql.storage.trajectories.shards import parquet_writer

_BATCHES_PER_FILE = 256
_MEANINGS = {
    "eps_id": "The episode, unique in this dataset",
    "t": "The step within the episode, from 0",
    "worker": "The copy of the environment",
    "agent_id": "The agent that acted",
    "obs": "What it observed",
    "actions": "What it did",
    "rewards": "The environment's reward for that",
    "new_obs": "What it observed next, also at an episode's end",
    "terminateds": "The episode reached a true end",
    "truncateds": "The episode was cut off",
    "action_prob": "The probability with which the policy chose that action",
    MASK: "The actions that were legal in `obs`",
    NEW_MASK: "The actions that were legal in `new_obs`",
}
_FRONT_MATTER = """\
task_categories:
- reinforcement-learning
tags:
- distql
configs:
- config_name: default
  data_files:
  - split: train
    path: {pattern}"""


def write_parquet(dataset: Dataset, out: Location) -> None:
    """A path that ends in .parquet gets one file, with its card beside it."""
    if (location := os.fspath(out)).endswith(".parquet"):
        table, text = NewFile(location), NewFile(location.removesuffix(".parquet") + ".md")
        with table.created() as file:
            _write(dataset, dataset.batches(), file)
        text.write("", card(dataset, table.root.rpartition("/")[2]))
        return
    with new_folder(out, "data") as folder:
        batches = dataset.batches()
        for number, first in enumerate(batches):
            with folder.writing(f"data/train-{number:05}.parquet") as file:
                _write(dataset, chain([first], islice(batches, _BATCHES_PER_FILE - 1)), file)
        folder.write("README.md", card(dataset, "data/train-*.parquet"))


def _write(dataset: Dataset, batches: Iterable[pa.RecordBatch], file: BinaryIO) -> None:
    with parquet_writer(file, dataset.schema) as writer:
        for batch in batches:
            writer.write_batch(batch.cast(dataset.schema))


def card(dataset: Dataset, pattern: str) -> str:
    """Whatever came from the user appears only as JSON in a code block, so it stays text."""
    manifest, returns = dataset.manifest, dataset.manifest["returns"]
    counts = [f"{manifest[key]:,}" for key in ("rows", "steps", "episodes")]
    scores = [f"{returns[key]:.6g}" for key in ("mean", "std", "min", "max")]
    origin = {key: manifest[key] for key in ("env", "policy", "seed", "workers", "every")}
    interface = dataset.interface
    origin["spaces"] = {
        agent: {"observations": " ".join(str(observed).split())[:500], "actions": str(actions)}
        for agent, observed, actions in zip(
            interface.agents, interface.observation_spaces, interface.action_spaces, strict=True
        )
    }
    lines = [
        "---",
        _FRONT_MATTER.format(pattern=json.dumps(pattern)),
        "---",
        "",
        "# Trajectories recorded by distql",
        "",
        "There is one row for each agent's step. An episode's rows are adjacent, in order of time.",
        "",
        "| Rows | Steps | Episodes | Mean return | Standard deviation | Lowest | Highest |",
        "|---|---|---|---|---|---|---|",
        f"| {' | '.join(counts + scores)} |",
        "",
        "## Origin",
        "",
        "```json",
        json.dumps(origin, indent=2),
        "```",
        "",
        "## Columns",
        "",
        "| Column | Holds |",
        "|---|---|",
        *(f"| `{name}` | {_MEANINGS[name]} |" for name in dataset.schema.names),
    ]
    return "\n".join(lines) + "\n"
