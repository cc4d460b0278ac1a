"""A trained run, opened from its folder."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from distql.arrays import Floats
from distql.config.model import Config
from distql.errors import UsageError
from distql.learning.agent import Agent
from distql.learning.exploration.building import build_exploration
from distql.learning.policy import Policy
from distql.storage import run_folder
from distql.storage.archives import read_policy
from distql.storage.run_folder import RunFolder
from distql.storage.tables import read_table
from distql.storage.trajectories.dataset import Dataset, Episode
from distql.training.evaluation import evaluate_here

if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.dataset


class Actor:
    """A policy to use, with the config and summary of the run that learned it."""

    summary: dict[str, Any]

    @cached_property
    def policy(self) -> Policy:
        raise NotImplementedError

    @cached_property
    def config(self) -> Config:
        raise NotImplementedError

    @property
    def agents(self) -> list[str]:
        return list(self.summary["agents"])

    def act(self, obs: Any, agent: str | None = None, *, mask: Any = None) -> Any:
        """The greedy action, as the environment takes it. Of equal ones, the first legal one."""
        return self._agent(agent).act(obs, mask)

    def q_values(self, obs: Any, agent: str | None = None) -> Floats:
        """One value for each action. For a state never seen, the initial values."""
        return self._agent(agent).q_values(obs)

    def action_probs(
        self, obs: Any, agent: str | None = None, *, mask: Any = None, epsilon: float | None = None
    ) -> Floats:
        """Each action's probability under the last exploration of training, or at `epsilon`."""
        if epsilon is None:
            exploration = build_exploration(self.config.learner.members(self.agents), frozen=True)
        else:
            exploration = self.policy.epsilon_greedy(epsilon)
        total = np.array([self.summary["steps"], self.summary["episodes"]])
        own = total // self.summary["workers"]
        return self._agent(agent).action_probs(obs, mask, exploration, np.array([own, total - own]))

    def reset(self) -> None:
        """Start an episode. It matters only to an encoder with memory."""
        for agent in self._agents.values():
            agent.reset()

    def evaluate(self, episodes: int | None = None, seed: int | None = None) -> dict[str, Any]:
        """Score the policy in the real environment. By default this repeats `summary["eval"]`."""
        return evaluate_here(self.config, self.policy, self.summary, episodes, seed)

    @cached_property
    def _agents(self) -> dict[str | None, Agent]:
        return {}

    def _agent(self, name: str | None) -> Agent:
        if name not in self._agents:
            self._agents[name] = Agent(self.policy, name)
        return self._agents[name]


class Collection(Dataset):
    """A folder that `collect` wrote."""

    def __init__(self, folder: RunFolder) -> None:
        super().__init__(folder)
        self.summary = folder.summary()


class Run(Actor):
    def __init__(self, folder: RunFolder, policy_name: str = run_folder.POLICY) -> None:
        self.folder, self.policy_name = folder, policy_name
        self.summary = folder.summary()

    def __repr__(self) -> str:
        return f"<Run {self.folder}: {self.summary['env']}, {self.summary['steps']:,} steps>"

    @cached_property
    def policy(self) -> Policy:
        return read_policy(self.folder, self.policy_name)

    @cached_property
    def config(self) -> Config:
        return self.folder.source().validate()

    @cached_property
    def metrics(self) -> "pa.Table":
        """The learning curves."""
        return read_table(self.folder, run_folder.METRICS)

    @cached_property
    def dataset(self) -> Dataset:
        """The steps that training recorded."""
        return Dataset(self.folder)

    @property
    def trajectories(self) -> "pyarrow.dataset.Dataset":
        """Every recorded row, as a `pyarrow.dataset`."""
        return self.dataset.trajectories

    def episodes(self) -> Iterator[Episode]:
        """Whole recorded episodes as NumPy arrays, one at a time."""
        return self.dataset.episodes()

    def best(self) -> "Run":
        """This run with its best evaluated policy instead of its last."""
        if not self.summary["best"]:
            raise UsageError(f"{self.folder} was not evaluated along the way; set `eval.every`")
        return Run(self.folder, run_folder.BEST_POLICY)

    def snapshot(self, number: int) -> "Run":
        """This run with a policy from along the way, counting from 1."""
        kept = [survey["snapshot"] for survey in self.summary["surveys"] if survey["snapshot"]]
        if number not in kept:
            has = f"snapshots {kept[0]} to {kept[-1]}" if kept else "none; set `train.snapshots`"
            raise UsageError(f"{self.folder} has no snapshot {number}: it has {has}")
        return Run(self.folder, run_folder.snapshot_name(number))
