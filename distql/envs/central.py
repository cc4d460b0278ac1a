"""A team seen as one learner, which observes what all agents do and picks their joint action."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from distql.arrays import Ints
from distql.compiled import Random
from distql.envs.frame import NO_ACTION, Environment, Frame
from distql.envs.interface import Interface, check_action_count
from distql.envs.spaces import Dimension


def _central_dimensions(interface: Interface) -> list[tuple[int, Dimension]]:
    """The central learner's observation: each dimension, and the agent that it comes from."""
    watched = interface.dimensions[:1] if interface.common_view else interface.dimensions
    return [(agent, dimension) for agent, own in enumerate(watched) for dimension in own]


def central_sources(interface: Interface) -> Ints:
    """[dimension, (agent, position)]: where each one is found among the agents' observations."""
    return np.array([(agent, d.position) for agent, d in _central_dimensions(interface)])


def by_agent(observed: Sequence[Dimension]) -> list[slice]:
    """The columns of each agent's observation within a learner's. A central one has several."""
    starts = [column for column, dimension in enumerate(observed) if dimension.position == 0]
    return [slice(*ends) for ends in pairwise([*starts, len(observed)])]


def learners_view(interface: Interface, central: bool) -> tuple[list[list[Dimension]], list[int]]:
    """Each learner's observed dimensions and number of actions."""
    if not central:
        return interface.dimensions, interface.action_counts
    observed = [dimension for _, dimension in _central_dimensions(interface)]
    return [observed], [len(own_actions(interface.action_counts))]


def own_actions(action_counts: list[int]) -> Ints:
    """[joint action, agent]. The first agent's action is the most significant digit."""
    check_action_count(math.prod(action_counts), "learner.algorithm", "joint actions")
    return np.ascontiguousarray(np.indices(action_counts).reshape(len(action_counts), -1).T)


class Central(Environment):
    """Its reward is the sum of the agents', and its episode ends when all of theirs have."""

    inner: Environment
    own_action: Ints  # [joint action, agent]
    sources: Ints  # [dimension, (agent, position)]
    team_share: float

    fixed_sizes = ("own_action", "sources")

    @classmethod
    def around(cls, inner: Environment, interface: Interface, team_share: float) -> "Central":
        sources = central_sources(interface)
        joint = own_actions(interface.action_counts)
        frame = Frame.allocate([len(joint)], len(sources), interface.obs_dtype, interface.has_masks)
        return cls(frame, inner, joint, sources, team_share)

    def native(self) -> Frame:
        return self.inner.frame

    def reset(self, rng: Random) -> bool:
        native = self.inner.frame
        for agent in range(native.agents):
            native.present[agent] = True
            native.terminated[agent] = False
        succeeded = self.inner.reset(rng)
        self.gather()
        return succeeded

    def step(self, rng: Random) -> bool:
        frame, native = self.frame, self.inner.frame
        for agent in range(native.agents):
            own = self.own_action[frame.action[0], agent]
            native.action[agent] = own if native.present[agent] else NO_ACTION
            native.reward[agent] = 0.0
            native.terminated[agent] = native.truncated[agent] = False
        succeeded = self.inner.step(rng)
        self.gather()
        playing = cut = False
        for agent in range(native.agents):
            frame.reward[0] += self.team_share * native.reward[agent]
            cut |= native.truncated[agent] and not native.terminated[agent]
            native.present[agent] &= not native.has_ended(agent)
            playing |= native.present[agent]
        frame.terminated[0], frame.truncated[0] = not (playing or cut), cut and not playing
        return succeeded

    def share_probs(self) -> None:
        native = self.inner.frame
        for agent in range(native.agents):
            for action in range(native.actions):
                native.probs[agent, action] = 0.0
            for joint in range(self.frame.actions):
                native.probs[agent, self.own_action[joint, agent]] += self.frame.probs[0, joint]

    def gather(self) -> None:
        frame, native = self.frame, self.inner.frame
        for dimension in range(len(self.sources)):
            agent, position = self.sources[dimension, 0], self.sources[dimension, 1]
            frame.obs[0, dimension] = native.obs[agent, position]
        if frame.is_masked:
            for joint in range(frame.actions):
                legal = True
                for agent in range(native.agents):
                    legal &= native.mask[agent, self.own_action[joint, agent]] or self.is_out(agent)
                frame.mask[0, joint] = legal

    def is_out(self, agent: int) -> bool:
        """An agent that has left has no mask to bind the others."""
        native = self.inner.frame
        return not native.present[agent] or native.terminated[agent]
