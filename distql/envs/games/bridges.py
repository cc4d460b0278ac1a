"""Python games in the compiled loop."""

import logging
from collections.abc import Container, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from distql.envs.bridge import BadOutput, Bridge
from distql.envs.frame import NO_ACTION
from distql.envs.spaces import MASK_KEY


class GameBridge(Bridge):
    shares_reward: ClassVar[bool] = False
    _warned = False

    def action_of(self, agent: int, number: int) -> Any:
        action = self.interface.actions[agent][number]
        return action.copy() if isinstance(action, np.ndarray) else action

    def pay(self, rewards: Mapping[int, Any]) -> None:
        """A shared reward goes to absent agents too, so that it still counts once in full."""
        paid = self.frame.reward
        for agent, reward in rewards.items():
            try:
                paid[agent] = float(reward)
            except (TypeError, ValueError):
                raise BadOutput(f"the reward {reward!r:.200} is not a number") from None
        if self.shares_reward and rewards:
            distinct = {paid[agent] for agent in rewards}
            if len(distinct) == 1:
                paid[:] = distinct.pop()
            elif not self._warned:
                self._warned = True
                logging.getLogger("distql").warning(
                    f"`env.shared_reward` is true, yet the agents were paid {paid.tolist()}. "
                    "Scores are their mean; set it to false for their sum."
                )


class ParallelBridge(GameBridge):
    """For PettingZoo's parallel API, where agents may leave early and join late."""

    def reset(self, seed: int | None) -> None:
        started = self.env.reset(seed=seed)
        if not (isinstance(started, tuple) and len(started) == 2):
            raise BadOutput("`reset` must return (observations, infos)")
        self._names = list(self.env.possible_agents)
        self.frame.present[:] = False
        self._admit(*started, ended=())
        if not self.frame.present.any():
            raise BadOutput("`agents` is empty after `reset`")

    def step(self) -> None:
        frame, names = self.frame, self._names
        chosen = [(a, n) for a, n in enumerate(frame.action.tolist()) if n != NO_ACTION]
        stepped = self.env.step({names[a]: self.action_of(a, number) for a, number in chosen})
        if len(stepped) != 5:
            raise BadOutput(
                "`step` must return (observations, rewards, terminations, truncations, infos)"
            )
        observations, rewards, terminations, truncations, infos = stepped
        self.pay({agent: rewards[name] for agent, name in enumerate(names) if name in rewards})
        playing = self.env.agents
        for agent, _ in chosen:
            name = names[agent]
            truncated = frame.truncated[agent] = bool(truncations.get(name))
            dropped = name not in playing and not truncated
            terminated = frame.terminated[agent] = bool(terminations.get(name)) or dropped
            if name in observations or not (terminated or truncated):
                self.show(agent, observations.get(name), infos.get(name), terminated or truncated)
        if len(chosen) < len(names):
            ended = [name for name in names if terminations.get(name) or truncations.get(name)]
            self._admit(observations, infos, ended)

    def _admit(self, observations: Any, infos: Any, ended: Container[Any]) -> None:
        for name in self.env.agents:
            if name not in self._names:
                raise BadOutput(f"the agent {name!r} is not among `possible_agents`")
            agent = self._names.index(name)
            if not (self.frame.present[agent] or name in ended):
                self.frame.present[agent] = True
                self.show(agent, observations.get(name), infos.get(name), False)


class TupleBridge(GameBridge):
    """For a Gymnasium game with Tuple spaces. A reward or flag is the team's, or one for each."""

    def reset(self, seed: int | None) -> None:
        started = self.env.reset(seed=seed)
        if not (isinstance(started, tuple) and len(started) == 2 and isinstance(started[1], dict)):
            raise BadOutput("`reset` must return (observations, info)")
        self.frame.present[:] = True
        self.frame.terminated[:] = self.frame.truncated[:] = False
        self._show_all(*started)

    def step(self) -> None:
        frame = self.frame
        # The tuple has no gaps, so an agent that has left takes its first action.
        actions = (self.action_of(a, max(n, 0)) for a, n in enumerate(frame.action.tolist()))
        stepped = self.env.step(tuple(actions))
        if len(stepped) != 5:
            raise BadOutput(
                "`step` must return (observations, reward, terminated, truncated, info)"
            )
        observations, rewards, terminated, truncated, info = stepped
        self.pay(dict(enumerate(self._for_each(rewards, "rewards"))))
        frame.terminated[:] = self._for_each(terminated, "terminations")
        frame.truncated[:] = self._for_each(truncated, "truncations")
        self._show_all(observations, info)

    def _for_each(self, given: Any, what: str) -> Sequence[Any]:
        agents = self.frame.agents
        if not isinstance(given, list | tuple) and np.ndim(given) == 0:
            return [given] * agents
        if len(given) != agents:
            raise BadOutput(f"the {what} {given!r:.200} are not one for each of {agents} agents")
        return given

    def _show_all(self, observations: Any, info: dict[str, Any]) -> None:
        masks = self._for_each(info.get(MASK_KEY), "action masks")
        frame = self.frame
        for agent, obs in enumerate(self._for_each(observations, "observations")):
            if frame.present[agent]:
                self.show(agent, obs, {MASK_KEY: masks[agent]}, frame.has_ended(agent))


class SharedParallelBridge(ParallelBridge):
    shares_reward = True


class SharedTupleBridge(TupleBridge):
    shares_reward = True
