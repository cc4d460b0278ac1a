"""A team driven by hand, in plain Python, and games whose answers are known."""

import numpy as np
from support import experiment

from distql.learning.planes import Q
from distql.learning.rules.base import Step
from distql.learning.store import Store

#: Two agents with three actions each. Only its shape matters on the bench.
FOUR_STATES = {
    "id": "matrix",
    "kwargs": {"states": {n: {"next": [[(n + 1) % 4] * 3] * 3} for n in range(4)}},
}


class Bench:
    """States are the game's numbers. Unless it is said otherwise, agent 0 is meant."""

    def __init__(self, workers=1, **learner):
        self.experiment = experiment(
            FOUR_STATES, learner={"gamma": 0.5} | learner, train={"workers": workers}
        )
        self.store = Store(self.experiment.layout)
        self.store.make_room(4, 0)
        frame = self.experiment.task.interface.frame()._replace(is_masked=True)
        self.team = self.experiment.new_team(frame, 0, self.store)

    def row(self, state, agent=0):
        return 2 * state + agent

    def cells(self, state, plane=Q, agent=0):
        return self.store.cells[self.row(state, agent), plane]

    def scores(self, state, agent=0):
        self.team.score(agent, self.row(state, agent))
        return self.team.scores[agent].copy()

    def probs(self, state, agent=0):
        self.scores(state, agent)
        self.team.exploration.weigh(self.team, agent, self.row(state, agent), self.team.frame.probs)
        return self.team.frame.probs[agent].copy()

    def frequencies(self, state, draws=2000):
        choices = [self.team.choose(0, self.row(state)) for _ in range(draws)]
        return np.bincount(choices, minlength=3) / draws

    def step(self, state, action, reward, following=None, truncated=False):
        """With no following state, the episode ends. Returns the error."""
        self.scores(state)
        rows = self.row(state), self.row(state if following is None else following)
        step = Step(0, rows[0], action, float(reward), rows[1], following is None, truncated)
        return self.team.learn(step)

    def joint_step(self, state, actions, reward, following=None):
        team = self.team
        for agent, seat in enumerate(team.seats):
            seat.state, seat.action, seat.reward = self.row(state, agent), actions[agent], reward
            seat.next_state = self.row(following or 0, agent)
            team.frame.terminated[agent] = following is None
        team.rule.prepare(team)
        return [team.learn(team.step_of(agent)) for agent in range(2)]
