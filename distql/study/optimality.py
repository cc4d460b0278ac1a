"""Whether a run ended at an optimal policy.

Optimal means for the team's reward under the learner's own discount, with no time limit. That is
the problem which a learner is set: it sees no clock, and it bootstraps through a truncation.
"""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from distql.arrays import Ints
from distql.envs import exact
from distql.learning.policy import Policy
from distql.training.experiment import Experiment

_MOST_STATES_REMEMBERED = 100_000


class Judge:
    """Its verdicts hold whichever of the results' columns can be known for the task."""

    def __init__(self, experiment: Experiment) -> None:
        task = experiment.task
        assert task.model
        self._model = model = task.model
        self._is_game = len(model.action_counts) > 1
        gamma = max(member.gamma for member in experiment.members)
        self._solution = exact.solve(model, task.team_share, gamma)
        if self._solution and self._is_game and not task.shared_reward:
            worse = model.legal_joint & ~self._solution.best
            if not worse[self._playable].any():  # constant-sum, so there is no team to judge
                self._solution = None
        # Most runs of a small game end at one of a few policies.
        self._verdict = lru_cache(_MOST_STATES_REMEMBERED // model.states)(self._judge)

    @cached_property
    def _playable(self) -> Ints:
        return exact.reachable(self._model, self._model.legal_joint)

    def verdict(self, policy: Policy) -> dict[str, Any]:
        is_wanted = self._solution or self._is_game
        joint = policy.joint_actions(self._model) if is_wanted else None
        return {} if joint is None else self._verdict(joint.astype(np.int64).tobytes())

    def _judge(self, packed: bytes) -> dict[str, Any]:
        model, joint = self._model, np.frombuffer(packed, np.int64)
        verdict: dict[str, Any] = {}
        if self._is_game:
            verdict["joint_action"] = self._spelt(joint, int(model.start.argmax()))
        if self._solution:
            wrong = self._solution.mistakes(model, joint)
            reached = exact.reachable(model, exact.taken(model, joint))
            met = reached[wrong[reached]]
            verdict["optimal"] = not len(met)
            verdict["optimal_everywhere"] = not wrong[self._playable].any()
            if len(met):
                where = f" in state {met[0]}" * (len(self._playable) > 1)
                verdict["first_mistake"] = self._spelt(joint, met[0]) + where
        return verdict

    def _spelt(self, joint: Ints, state: int) -> str:
        return ",".join(map(str, np.unravel_index(joint[state], self._model.action_counts)))
