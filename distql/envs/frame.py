"""The interface between the loop and every kind of environment."""

import numpy as np

from distql.arrays import Bools, Floats, Ints
from distql.compiled import Part, Random

#: Stands in `Frame.action` for an agent that is not in play.
NO_ACTION = -1


class Frame(Part):
    """What an environment and its agents show each other. A lone agent is a team of one."""

    agents: int
    actions: int
    is_masked: bool  # whether `mask` may ever hold a false
    obs: np.ndarray  # [agent, dimension], flattened and padded; integers if the space has no other
    mask: Bools  # [agent, action], true where legal
    action: Ints  # [agent], numbered from 0
    probs: Floats  # [agent, action] that `action` was drawn from; kept only while recording
    reward: Floats
    terminated: Bools
    truncated: Bools
    present: Bools  # who acts next; the loop clears it when an agent's episode ends

    carried = ("obs", "mask", "action", "probs", "present")
    fixed_sizes = ("agents", "actions", "is_masked")
    in_registers = (*carried, "reward", "terminated", "truncated")

    @classmethod
    def allocate(
        cls, action_counts: list[int], dimensions: int, obs_dtype: type, has_masks: bool
    ) -> "Frame":
        agents, actions = len(action_counts), max(action_counts)
        return cls(
            agents=agents,
            actions=actions,
            is_masked=has_masks or min(action_counts) < actions,
            obs=np.zeros((agents, dimensions), obs_dtype),
            mask=np.arange(actions) < np.array(action_counts)[:, None],
            action=np.zeros(agents, np.int64),
            probs=np.zeros((agents, actions)),
            reward=np.zeros(agents),
            terminated=np.zeros(agents, np.bool_),
            truncated=np.zeros(agents, np.bool_),
            present=np.zeros(agents, np.bool_),
        )

    def allows(self, agent: int, action: int) -> bool:
        return not self.is_masked or self.mask[agent, action]

    def has_ended(self, agent: int) -> bool:
        return self.terminated[agent] | self.truncated[agent]


class Environment(Part):
    """An environment as the loop sees it. Both methods return false if they failed."""

    frame: Frame

    def reset(self, rng: Random) -> bool:
        """Write `obs` and `mask`. Everyone is `present`, unless this clears it."""
        raise NotImplementedError

    def step(self, rng: Random) -> bool:
        """Read `action`; write `obs`, `mask`, `reward` and `terminated`.

        The loop applies the time limit, so `truncated` is false unless this sets it.
        """
        raise NotImplementedError

    def native(self) -> Frame:
        """The frame of the environment's own agents, which is what datasets record."""
        return self.frame

    def share_probs(self) -> None:
        """Bring the native frame's `probs` up to date, if it is not the learners' own."""
