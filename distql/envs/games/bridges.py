"""Python games in the compiled loop."""

from typing import Any

import numpy as np

from distql.envs.bridge import BadOutput, Bridge
from distql.envs.frame import NO_ACTION


class _GameBridge(Bridge):
    def action_of(self, agent: int, number: int) -> Any:
        action = self.interface.actions[agent][number]
        return action.copy() if isinstance(action, np.ndarray) else action

    def pay(self, agent: int, reward: Any) -> None:
        try:
            self.frame.reward[agent] = float(reward)
        except (TypeError, ValueError):
            raise BadOutput(f"the reward {reward!r:.200} is not a number") from None


class ParallelBridge(_GameBridge):
    """For PettingZoo's parallel API, where agents may leave early and join late."""

    def reset(self, seed: int | None) -> None:
        observations, infos = self.env.reset(seed=seed)
        self.frame.present[:] = False
        self._admit(observations, infos)
        if not self.frame.present.any():
            raise BadOutput("`agents` is empty after `reset`")

    def step(self) -> None:
        frame, names = self.frame, self.interface.agents
        chosen = {
            a: number for a, number in enumerate(frame.action.tolist()) if number != NO_ACTION
        }
        actions = {names[agent]: self.action_of(agent, number) for agent, number in chosen.items()}
        observations, rewards, terminations, truncations, infos = self.env.step(actions)
        playing = self.env.agents
        for agent, name in enumerate(names):
            self.pay(agent, rewards.get(name, 0.0))
            if agent in chosen:
                truncated = frame.truncated[agent] = bool(truncations.get(name))
                gone = name not in playing and not truncated
                terminated = frame.terminated[agent] = bool(terminations.get(name)) or gone
                if name in observations or not (terminated or truncated):
                    self.show(
                        agent, observations.get(name), infos.get(name), terminated or truncated
                    )
        if len(chosen) < len(names):
            ended = [name for name in names if terminations.get(name) or truncations.get(name)]
            self._admit(observations, infos, ended)

    def _admit(self, observations: Any, infos: Any, ended: Any = ()) -> None:
        for name in self.env.agents:
            if name not in self.interface.agents:
                raise BadOutput(f"the agent {name!r} is not among `possible_agents`")
            agent = self.interface.agents.index(name)
            if not (self.frame.present[agent] or name in ended):
                self.frame.present[agent] = True
                self.show(agent, observations.get(name), infos.get(name), False)
