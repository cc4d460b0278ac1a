"""Asking a saved policy about one observation at a time."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from distql.arrays import Bools, Floats, Ints
from distql.compiled.parts import walk
from distql.envs import spaces
from distql.envs.central import central_sources, own_actions
from distql.envs.frame import NO_ACTION, Frame
from distql.envs.masks import find_mask, mask_bytes
from distql.errors import UsageError, suggestion
from distql.learning.exploration.base import ILLEGAL, Exploration
from distql.learning.planes import Q
from distql.learning.policy import PREFERENCE, Policy, read_state


class BadQuestion(UsageError, ValueError):
    """An agent, an observation or a mask that the policy cannot have."""


class Agent:
    """One agent's view of a policy. Under central Q, it sees its share of the joint choice."""

    def __init__(self, policy: Policy, name: str | None) -> None:
        interface = self._interface = policy.interface
        names = interface.agents
        if name not in names and (name is not None or len(names) > 1):
            raise BadQuestion(f"`agent` must be one of {names}{suggestion(name, names)}")
        self._policy, self._number = policy, names.index(name) if name else 0
        self._learner = 0 if policy.central else self._number
        self._actions = interface.actions[self._number]
        self._native = interface.frame().obs
        self._writers = list(map(spaces.writer, interface.observation_spaces, self._native))
        self._obs, self._own_action = self._native, np.arange(len(self._actions))
        if policy.central:
            watched = central_sources(interface)
            self._sources = tuple(watched.T)
            self._obs = np.zeros((1, len(watched)), self._native.dtype)
            self._joint = own_actions(interface.action_counts)
            self._own_action = self._joint[:, self._number]
        self._table = policy.table()
        self._found = np.zeros(policy.rows.cells.shape[1:])
        self._preferences = self._found[PREFERENCE, : len(self._own_action)]
        self._last_action = NO_ACTION
        self._masks_in_obs = interface.has_masks
        self._read = read_state.compiled_for(self._table, self._learner, self._obs, 0, self._found)

    def act(self, obs: Any, mask: Any) -> Any:
        self._look(obs)
        legal = self._legal(obs, mask) if self._masks_in_obs or mask is not None else None
        ranked = self._preferences if legal is None else np.where(legal, self._preferences, ILLEGAL)
        self._last_action = choice = int(ranked.argmax())
        action = self._actions[self._own_action[choice]]
        return action if type(action) is int else action.copy()

    def q_values(self, obs: Any) -> Floats:
        """Under central Q, each own action's value with the others' best reply."""
        self._peek(obs)
        values = np.full(len(self._actions), ILLEGAL)
        np.maximum.at(values, self._own_action, self._found[Q, : len(self._own_action)])
        return values

    def action_probs(self, obs: Any, mask: Any, exploration: Exploration, clock: Ints) -> Floats:
        """`clock` holds the counts at which the exploration's schedules are read."""
        state = self._peek(obs)
        counts = [len(self._own_action)] * self._policy.learners
        team = self._policy.team(Frame.allocate(counts, 1, np.int64, True), 0, exploration)
        team = team._replace(table=self._table)
        team.clock.counts[:] = clock
        legal = self._legal(obs, mask)
        team.scores[self._learner] = np.where(
            True if legal is None else legal, self._preferences, ILLEGAL
        )
        exploration.weigh(team, self._learner, state, team.frame.probs)
        return np.bincount(self._own_action, team.frame.probs[self._learner]).astype(float)

    def _look(self, obs: Any) -> int:
        try:
            if self._policy.central:
                self._write_team(obs)
            else:
                self._writers[self._number](obs)
            state = self._read(
                self._table, self._learner, self._obs, self._last_action, self._found
            )
        except (TypeError, ValueError, LookupError, OverflowError):
            state = -1
        if state < 0:
            space = self._interface.observation_spaces[self._number]
            sees_several = len(self._obs.T) > len(self._native.T)
            whose = "each agent's observation, by name, in " * sees_several
            raise BadQuestion(f"expected {whose}{space}, got {obs!r:.200}")
        return state

    def _peek(self, obs: Any) -> int:
        """Look without moving an encoder's memory on."""
        arrays = [
            getattr(part, name) for _, part in walk(self._table.encoder) for name in part.carried
        ]
        before = [array.copy() for array in arrays]
        try:
            return self._look(obs)
        finally:
            for array, old in zip(arrays, before, strict=True):
                array[...] = old

    def _write_team(self, obs: Any) -> None:
        is_one_for_all = self._interface.common_view and not self._by_name(obs)
        for name, write in zip(self._interface.agents, self._writers, strict=True):
            write(obs if is_one_for_all else self._part_for(name, obs))
        self._obs[0] = self._native[self._sources]

    def _by_name(self, given: Any) -> bool:
        return isinstance(given, Mapping) and self._interface.agents[0] in given

    def _part_for(self, name: str, given: Any) -> Any:
        return given[name if self._by_name(given) else self._interface.agents.index(name)]

    def _legal(self, obs: Any, mask: Any) -> Bools | None:
        """Over the learner's actions. A central learner takes masks by agent name too."""
        is_by_name = self._policy.central and self._by_name(obs if mask is None else mask)
        if not is_by_name:
            mask = find_mask(obs, None) if mask is None else mask
            if mask is None:
                return None
            return self._checked(mask, len(self._actions))[self._own_action]
        legal = np.ones(len(self._joint), np.bool_)
        for number, name in enumerate(self._interface.agents):
            own = find_mask(obs[name], None) if mask is None else mask[name]
            if own is not None:
                allowed = self._checked(own, self._interface.action_counts[number])
                legal &= allowed[self._joint[:, number]]
        return legal

    @staticmethod
    def _checked(mask: Sequence[Any], count: int) -> Bools:
        try:
            legal = mask_bytes(mask, count)
        except ValueError as error:
            raise BadQuestion(str(error)) from None
        if 1 not in legal:
            raise BadQuestion(f"expected a mask that allows an action, got {mask!r:.200}")
        return np.frombuffer(legal, np.bool_)

    def reset(self) -> None:
        self._last_action = NO_ACTION
