"""Learning from datasets instead of an environment."""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from distql.arrays import Bools, Floats
from distql.compiled import kernel
from distql.config.datasets import DataOptions
from distql.config.model import Config
from distql.encoders.base import Encoder
from distql.encoders.building import build_encoder
from distql.encoders.resolving import resolve_encoder
from distql.envs.central import Central, central_sources, learners_view
from distql.envs.frame import NO_ACTION, Environment, Frame
from distql.envs.interface import Interface
from distql.envs.replay import Log, Playback, Replay, allocate_place
from distql.envs.task import Task
from distql.errors import ConfigError
from distql.learning.addressing import NO_ROW, Hashed, key_count
from distql.storage.folder import Folder
from distql.storage.trajectories.logs import MOST_ROWS, read_log
from distql.training.chaining import chain, joined

_DEFAULT_PASSES = 20
_FEWEST_DEFAULT_STEPS = 10_000_000


def training_task(task: Task, config: Config) -> Task:
    """What the workers train on: the task itself, or a replay of the config's datasets."""
    if config.data is None:
        return task
    if config.record:
        raise ConfigError("record", "a run that learns from `data` takes no steps to record")
    log = _read(config.data, task.interface)
    checksum = 0
    for name in Log._fields:
        checksum = zlib.crc32(getattr(log, name), checksum)
    if config.data.checksum not in (None, checksum):
        problem = "the data has changed since this was noted; a new run can leave it out"
        raise ConfigError("data.checksum", problem)
    steps = max(_DEFAULT_PASSES * (len(log.obs) - len(log.starts)), _FEWEST_DEFAULT_STEPS)
    defaults = {
        "learner": task.defaults.get("learner", {}),
        "train": {"steps": steps},
        "data": {"paths": config.data.paths, "checksum": checksum},
    }
    return replace(
        task,
        compiled=_Replayer.of(log, task, config),
        time_limit=None,
        is_own_step=False,
        why_python="",
        defaults=task.defaults | defaults,
    )


def _read(data: DataOptions, interface: Interface) -> Log:
    logs, room = [], MOST_ROWS
    for path in data.paths:
        rows = read_log(path, interface, data.columns, room)
        room -= len(rows.t)
        logs.append(chain(rows, interface, str(Folder(path))))
    return joined(logs)


@dataclass(frozen=True)
class _Replayer:
    """Makes each worker's `Replay`, which has the fields of the same names."""

    log: Log
    taken: np.ndarray
    states: np.ndarray
    tried: Bools
    dead_end_value: Floats
    central: tuple[Interface, float] | None

    @classmethod
    def of(cls, log: Log, task: Task, config: Config) -> "_Replayer":
        interface = task.interface
        learner = config.learner.with_defaults(task.defaults.get("learner", {}))
        obs, taken, rewards, central = log.obs, log.action, log.reward, None
        if learner.central:
            agent, position = central_sources(interface).T
            obs = np.ascontiguousarray(obs[:, None, agent, position])
            joint = np.ravel_multi_index(tuple(np.maximum(taken, 0).T), interface.action_counts)
            taken = np.where((taken == NO_ACTION).all(axis=1), NO_ACTION, joint)[:, None]
            rewards = task.team_share * rewards.sum(axis=1, keepdims=True)
            central = replace(interface, has_masks=True), task.team_share
        taken = np.ascontiguousarray(taken, np.int32)
        observed, action_counts = learners_view(interface, learner.central)
        encoder = build_encoder(resolve_encoder(config.encoder, task), observed, action_counts)
        states = _number_states(encoder, obs, taken, learner.tables == "shared")
        tried = np.zeros((states.max() + 1, max(action_counts)), np.bool_)
        acts = taken != NO_ACTION
        tried[states[acts], taken[acts, None]] = True
        horizon = task.time_limit or np.diff(log.starts, append=len(obs)).max()
        gammas = [member.gamma for member in learner.members(interface.agents)]
        discounts = np.array([gamma / (1 - gamma) if gamma < 1 else horizon for gamma in gammas])
        dead_end_value = discounts * np.minimum(rewards.min(axis=0), 0)
        return cls(log, taken, states, tried, dead_end_value, central)

    def __call__(self, frame: Frame) -> Environment:
        place = allocate_place()
        inner: Environment = Playback(frame._replace(is_masked=True), self.log, place)
        if self.central:
            inner = Central.around(inner, *self.central)
        fields = self.taken, self.states, self.tried, self.dead_end_value
        return Replay(inner.frame, inner, place, *fields)


def _number_states(
    encoder: Encoder, obs: np.ndarray, taken: np.ndarray, shared: bool
) -> np.ndarray:
    """[moment, learner, tiling]: equal numbers where the table will use the same row."""
    states = np.zeros((*taken.shape, encoder.tilings()), np.uint32)
    tables = 1 if shared else taken.shape[1]
    capacity = tables + min(states.size, key_count(encoder.radices, tables))
    numbering = Hashed.create(encoder.radices, tables).grown(capacity)
    if (moment := _number(encoder, numbering, obs, taken, states)) < len(obs):
        seen = np.array2string(obs[moment].squeeze(), threshold=40)
        raise ConfigError("data", f"the encoder has no state for the observation {seen}")
    return states


@kernel
def _number(
    encoder: Encoder, numbering: Hashed, obs: np.ndarray, taken: np.ndarray, states: np.ndarray
) -> int:
    """Returns the first moment that has no state, or else the count of moments."""
    for moment in range(len(obs)):
        for learner in range(taken.shape[1]):
            # Moment -1 ends an episode, as does the one before any other episode's first.
            last_action = taken[moment - 1, learner]
            if last_action == NO_ACTION and taken[moment, learner] == NO_ACTION:
                continue
            encoder.remember(obs[moment], learner, last_action)
            for tiling in range(encoder.tilings()):
                owner = learner % numbering.owners
                row = numbering.find(encoder, obs[moment], learner, owner, tiling, True)
                if row == NO_ROW:
                    return moment
                states[moment, learner, tiling] = row
    return len(obs)
