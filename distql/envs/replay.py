"""Logged episodes as an environment, which takes the logged actions whatever its agents choose."""

import math

import numpy as np

from distql.arrays import Bools, Floats, Ints
from distql.compiled import Part, Random
from distql.envs.frame import NO_ACTION, Environment, Frame


class Log(Part):
    """An episode of T steps is T + 1 moments. In its last one, no agent acts."""

    starts: Ints  # [episode]: its first moment
    obs: np.ndarray  # [moment, agent, dimension]
    legal: Bools  # [moment, agent, action], or one moment that stands for all
    action: np.ndarray  # [moment, agent]; it and the rest are of the step from that moment
    reward: Floats
    terminated: Bools
    truncated: Bools


_MOMENT, _EPISODE, _STRIDE, _LEFT = range(4)


def allocate_place() -> Ints:
    return np.zeros(4, np.int64)


class Playback(Environment):
    """Each pass plays every episode once, from a random start and with a random stride."""

    log: Log
    place: Ints

    carried = ("place",)

    def reset(self, rng: Random) -> bool:
        place, episodes = self.place, len(self.log.starts)
        if place[_LEFT] == 0:
            place[_LEFT], place[_EPISODE] = episodes, rng.below(episodes)
            place[_STRIDE] = 1 + rng.below(episodes)
            while math.gcd(place[_STRIDE], episodes) != 1:
                place[_STRIDE] += 1
        place[_LEFT] -= 1
        place[_EPISODE] = (place[_EPISODE] + place[_STRIDE]) % episodes
        self.enter(self.log.starts[place[_EPISODE]])
        for agent in range(self.frame.agents):
            self.frame.present[agent] = self.log.action[place[_MOMENT], agent] != NO_ACTION
        return True

    def step(self, rng: Random) -> bool:
        frame, log, moment = self.frame, self.log, self.place[_MOMENT]
        for agent in range(frame.agents):
            frame.reward[agent] = log.reward[moment, agent]
            frame.terminated[agent] = log.terminated[moment, agent]
            frame.truncated[agent] = log.truncated[moment, agent]
        self.enter(moment + 1)
        return True

    def enter(self, moment: int) -> None:
        frame, log = self.frame, self.log
        self.place[_MOMENT] = moment
        masked = min(moment, len(log.legal) - 1)
        for agent in range(frame.agents):
            for position in range(frame.obs.shape[1]):
                frame.obs[agent, position] = log.obs[moment, agent, position]
            for action in range(frame.actions):
                frame.mask[agent, action] = log.legal[masked, agent, action]


class Replay(Environment):
    """A playback as its learners see it: only the actions that the data tries there are legal.

    So no update bootstraps from a value that nothing will ever correct. A state in which the
    data tries nothing is taken to be worth the worst that the data's rewards allow.
    """

    inner: Environment  # the playback, or a central learner's view of it
    place: Ints  # the playback's
    taken: np.ndarray  # [moment, learner]
    states: np.ndarray  # [moment, learner, tiling]
    tried: Bools  # [state, action]
    dead_end_value: Floats  # [learner], discounted by one step

    def native(self) -> Frame:
        return self.inner.native()

    def reset(self, rng: Random) -> bool:
        self.inner.reset(rng)
        for learner in range(self.frame.agents):
            self.restrict(learner)
        return True

    def step(self, rng: Random) -> bool:
        frame = self.frame
        for learner in range(frame.agents):
            frame.action[learner] = self.taken[self.place[_MOMENT], learner]
        self.inner.step(rng)
        for learner in range(frame.agents):
            goes_on = frame.action[learner] != NO_ACTION and not frame.terminated[learner]
            if goes_on and not self.restrict(learner):
                frame.reward[learner] += self.dead_end_value[learner]
                frame.terminated[learner] = True
        return True

    def restrict(self, learner: int) -> bool:
        """Whether any action is left."""
        frame, any_left = self.frame, False
        for tiling in range(self.states.shape[2]):
            state, any_left = self.states[self.place[_MOMENT], learner, tiling], False
            for action in range(frame.actions):
                frame.mask[learner, action] &= self.tried[state, action]
                any_left |= frame.mask[learner, action]
        return any_left
