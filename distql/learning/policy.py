"""A learned policy: visits, values and preferences, which need no rule or environment to use."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from distql.arrays import Bools, Floats, Ints
from distql.compiled import Random, jitable, kernel
from distql.config.encoder import EncoderSettings
from distql.config.schedules import ScheduleSettings
from distql.encoders.base import Encoder
from distql.encoders.building import build_encoder
from distql.encoders.own import require_trust
from distql.envs.central import learners_view
from distql.envs.frame import Frame
from distql.envs.interface import Interface
from distql.envs.tabular import Model
from distql.learning.addressing import NO_ROW
from distql.learning.clock import Clock
from distql.learning.exploration.base import EpsilonGreedy, Exploration
from distql.learning.planes import Merge, Plane
from distql.learning.rules.base import Frozen
from distql.learning.schedules import Schedule
from distql.learning.shaping import Shaping
from distql.learning.store import Layout, Rows, Store
from distql.learning.table import Table
from distql.learning.team import Team, allocate_seats

#: A policy's last plane ranks the actions. It is Q itself unless the rule has another.
PREFERENCE = -1


@lru_cache(maxsize=32)
def _constant(value: float, agents: int) -> Schedule:
    return Schedule.create([ScheduleSettings.constant(value)] * agents)


@dataclass(frozen=True)
class Policy:
    interface: Interface
    encoder: EncoderSettings
    central: bool
    initial_q: list[float]  # for each table: one if it is shared, or else one for each learner
    rows: Rows  # of visited states

    def __getstate__(self) -> dict:
        return {key: value for key, value in vars(self).items() if key in self.__dataclass_fields__}

    @property
    def learners(self) -> int:
        return 1 if self.central else len(self.interface.agents)

    def new_encoder(self) -> Encoder:
        require_trust(self.encoder)
        return build_encoder(self.encoder, *learners_view(self.interface, self.central))

    @cached_property
    def store(self) -> Store:
        _, planes, actions = self.rows.cells.shape
        owners = [
            [Plane("visits", Merge.COUNT)] + [Plane("q", Merge.VALUE, q)] * (planes - 1)
            for q in self.initial_q
        ]
        return Store(Layout(self._idle_encoder.radices, owners, actions), self.rows)

    @cached_property
    def _idle_encoder(self) -> Encoder:
        """For looking states up, which leaves an encoder's memory empty."""
        return self.new_encoder()

    @cached_property
    def _idle_table(self) -> Table:
        return self.store.table(self._idle_encoder, frozen=True)

    def table(self) -> Table:
        """With an encoder of its own, in case that has a memory."""
        return self.store.table(self.new_encoder(), frozen=True)

    def epsilon_greedy(self, epsilon: float, random_ties: bool = True) -> Exploration:
        return EpsilonGreedy(_constant(epsilon, self.learners), random_ties)

    def team(self, frame: Frame, seed: int, exploration: Exploration) -> Team:
        """A team that follows this policy and learns nothing."""
        return Team(
            frame,
            self.table(),
            Frozen(np.zeros(1, np.int64)),
            exploration,
            Shaping(),
            _constant(0.0, self.learners),
            Clock.start(workers=1),
            Random.seeded(seed),
            allocate_seats(self.learners),
            np.zeros(frame.mask.shape),
        )

    def look_up(self, learner: int, observations: np.ndarray) -> Floats:
        """[observation, plane, action] for flat observations; NaN for one that has no state."""
        observations = np.array(observations, self.interface.obs_dtype, order="C")
        found = np.empty((len(observations), *self.rows.cells.shape[1:]))
        scratch = np.zeros((self.learners, observations.shape[1]), observations.dtype)
        _read_all(self._idle_table, learner, observations, scratch, found)
        return found

    def joint_actions(self, model: Model) -> Ints | None:
        """The greedy joint action in each of a model's states, if the state alone decides it."""
        if self._idle_encoder.has_memory():
            return None
        if model not in self._joint_actions:
            self._joint_actions[model] = self._greedy_in(model)
        return self._joint_actions[model]

    @cached_property
    def _joint_actions(self) -> dict[Model, Ints]:
        return {}

    def _greedy_in(self, model: Model) -> Ints:
        states = np.arange(model.states)[:, None]
        if self.central:
            copies = len(learners_view(self.interface, True)[0][0])
            return _greedy(self.look_up(0, states.repeat(copies, axis=1)), model.legal_joint)
        joint = np.zeros(model.states, np.int64)
        for agent, count in enumerate(model.action_counts):
            joint = joint * count + _greedy(self.look_up(agent, states), model.legal[:, agent])
        return joint


def _greedy(found: Floats, legal: Bools) -> Ints:
    return np.where(legal, found[:, PREFERENCE], -np.inf).argmax(axis=1)


@jitable
def _read(table: Table, learner: int, obs: np.ndarray, found: Floats) -> int:
    state = table.locate(obs, learner, NO_ROW)
    for plane in range(found.shape[0]):
        for action in range(found.shape[1]):
            found[plane, action] = np.nan if state == NO_ROW else table.get(state, plane, action)
    return state


@kernel
def read_state(table: Table, learner: int, obs: np.ndarray, last_action: int, found: Floats) -> int:
    """See `obs[learner]`, and write its state's planes into `found`. Returns the state."""
    table.encoder.remember(obs, learner, last_action)
    return _read(table, learner, obs, found)


@kernel
def _read_all(
    table: Table, learner: int, observations: np.ndarray, obs: np.ndarray, found: Floats
) -> None:
    for which in range(len(observations)):
        for position in range(observations.shape[1]):
            obs[learner, position] = observations[which, position]
        _read(table, learner, obs, found[which])
