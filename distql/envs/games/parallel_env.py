"""distql's own games as PettingZoo parallel environments."""

import copy
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, Space
from pettingzoo import ParallelEnv

from distql.compiled import Random
from distql.envs.games.own import Rules
from distql.envs.spaces import MASK_KEY


class GameEnv(ParallelEnv):
    """Runs a game's compiled part as plain Python.

    Masks, if it has any, are in `infos`. A masked action counts as action 0, which is always legal.
    """

    def __init__(self, rules: Rules, render_mode: str | None = None) -> None:
        self.metadata = {"name": rules.name, "render_modes": ["ansi", "human"]}
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f"render_mode must be 'ansi' or 'human', not {render_mode!r}")
        self.render_mode = render_mode
        self._rules, interface = rules, rules.interface
        self.possible_agents = list(interface.agents)
        self.agents: list[str] = []
        self.observation_spaces = self._each(map(copy.deepcopy, interface.observation_spaces))
        self.action_spaces = self._each(map(copy.deepcopy, interface.action_spaces))
        self._game = rules.environment(interface.frame())
        self._rng = _random(None)
        self._steps = 0

    def observation_space(self, agent: str) -> Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        if seed is not None:
            self._rng = _random(seed)
        self._game.reset(self._rng)
        self.agents, self._steps = list(self.possible_agents), 0
        return self._show()

    def step(self, actions: dict[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        if not self.agents:
            raise RuntimeError("no episode is under way; call `reset`")
        frame = self._game.frame
        for number, agent in enumerate(self.agents):
            action = int(actions[agent])
            if not self.action_spaces[agent].contains(action):
                raise ValueError(f"{agent} has no action {action}")
            frame.action[number] = action if frame.mask[number, action] else 0
        self._game.step(self._rng)
        self._steps += 1
        truncated = self._steps == self._rules.time_limit
        if truncated or frame.terminated.all():
            self.agents = []
        observations, infos = self._show()
        rewards, terminations = (self._each(a.tolist()) for a in (frame.reward, frame.terminated))
        return observations, rewards, terminations, dict.fromkeys(rewards, truncated), infos

    def render(self) -> str | None:
        frame = self._game.frame
        text = self._rules.draw(self._game)
        if self._steps:
            played = f"actions {frame.action.tolist()}, rewards {frame.reward.tolist()}"
            text += f"\nstep {self._steps}: {played}"
        if self.render_mode != "human":
            return text
        print(text)
        return None

    def _each(self, values: Any) -> dict[str, Any]:
        return dict(zip(self.possible_agents, values, strict=True))

    def _show(self) -> tuple[dict, dict]:
        if self.render_mode == "human":
            self.render()
        frame, interface = self._game.frame, self._rules.interface
        observations = (
            row[0] if isinstance(space, Discrete) else row.copy()
            for row, space in zip(frame.obs, interface.observation_spaces, strict=True)
        )
        infos = (
            {MASK_KEY: mask[:count].astype(np.int8)} if interface.has_masks else {}
            for mask, count in zip(frame.mask, interface.action_counts, strict=True)
        )
        return self._each(observations), self._each(infos)


def _random(seed: int | None) -> Random:
    return Random.seeded(int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]))
