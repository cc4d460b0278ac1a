"""A user's environment with a transition table `P`, compiled after a check against its `step`."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from distql.envs.bridge import GymnasiumBridge
from distql.envs.frame import NO_ACTION
from distql.envs.inspection import PROBE_SEED, random_play
from distql.envs.tabular import Model
from distql.envs.task import NotEquivalent, Task
from distql.envs.toy_text import model_from_table

_CHECKED_STEPS = 20_000
_CHECKED_RESETS = 1000
#: An outcome's count is refused if a true table would stray that far less often than this.
_FALSE_ALARM = 1e-12

Chances = dict[Hashable, float]


def from_own_table(task: Task, env: Any) -> Task:
    if not hasattr(env, "P"):
        name = type(env).__name__
        raise NotEquivalent(f"distql has no compiled form of {name}, and it has no table `P`")
    if task.settings.compiled is not True:
        raise NotEquivalent("its table `P` is used only with `env.compiled: true`")
    for space in env.observation_space, env.action_space:
        if not isinstance(space, Discrete) or space.start:
            raise NotEquivalent(f"a table `P` needs Discrete spaces that start at 0, not {space}")
    model = _checked_model(task, env)
    _check_steps(task, env, model)
    return replace(task, model=model, compiled=model.environment)


def _checked_model(task: Task, env: Any) -> Model:
    states, actions = int(env.observation_space.n), int(env.action_space.n)
    if task.interface.has_masks and not hasattr(env, "action_mask"):
        raise NotEquivalent("it has action masks, but no method `action_mask(state)`")
    legal = [[env.action_mask(s)] for s in range(states)] if task.interface.has_masks else None
    start = _checked_start(env, states)
    try:
        model = model_from_table(env.P, start, actions, legal)
    except (LookupError, TypeError, ValueError):
        wanted = "a list of (probability, next state, reward, terminated)"
        raise NotEquivalent(f"`P[state][action]` is not always {wanted}") from None
    totals = np.diff(np.r_[0, np.cumsum(model.probability)][model.first])
    if (wrong := np.flatnonzero(~(abs(totals - 1) < 1e-6))).size:
        state, action = divmod(wrong[0], actions)
        raise NotEquivalent(f"the probabilities of `P[{state}][{action}]` do not add up to 1")
    if not 0 <= model.next_state.min() <= model.next_state.max() < states:
        raise NotEquivalent(f"`P` leads to states outside {env.observation_space}")
    if model.legal.shape != (states, 1, actions):
        raise NotEquivalent(f"`action_mask(state)` does not give {actions} entries")
    return model


def _checked_start(env: Any, states: int) -> np.ndarray:
    env.reset(seed=PROBE_SEED)
    seen = Counter(int(env.reset()[0]) for _ in range(_CHECKED_RESETS))
    if not hasattr(env, "initial_state_distrib"):
        if len(seen) > 1:
            raise NotEquivalent("it starts in several states, but has no `initial_state_distrib`")
        return (np.arange(states) == min(seen)).astype(np.float64)
    start = np.asarray(env.initial_state_distrib, np.float64)
    if start.shape != (states,) or not (start.min() >= 0 and abs(start.sum() - 1) < 1e-6):
        raise NotEquivalent(f"`initial_state_distrib` is not {states} probabilities")
    _compare(seen, dict(enumerate(start)), "`reset`", "`initial_state_distrib`")
    return start


def _check_steps(task: Task, env: Any, model: Model) -> None:
    seen: dict[tuple[int, int], Counter] = defaultdict(Counter)
    state = 0
    bridge = GymnasiumBridge(env, task.interface, None)
    for frame in random_play(bridge, _CHECKED_STEPS, task.time_limit):
        following, ended = int(frame.obs[0, 0]), bool(frame.terminated[0])
        if frame.truncated[0]:
            raise NotEquivalent("its `step` truncates; use `env.max_episode_steps` instead")
        if frame.action[0] != NO_ACTION:
            seen[state, int(frame.action[0])][following, _rounded(frame.reward[0]), ended] += 1
        if not ended and following < model.states and (frame.mask != model.legal[following]).any():
            raise NotEquivalent(f"its mask in state {following} is not `action_mask({following})`")
        state = following
    for (state, action), counts in seen.items():
        chances: Chances = defaultdict(float)
        if 0 <= state < model.states:
            for chance, following, reward, ended in env.P[state][action]:
                chances[int(following), _rounded(reward), bool(ended)] += chance
        _compare(counts, chances, "`step`", f"`P[{state}][{action}]`")


def _rounded(reward: float) -> float:
    return float(f"{reward:.6g}")


def _compare(counts: Counter, chances: Chances, played: str, stated: str) -> None:
    """By the Chernoff bound: a share q in n draws has a chance of at most exp(-n·KL(q, p))."""
    from scipy.special import rel_entr

    total = counts.total()
    for outcome in {**counts, **chances}:
        share, chance = counts[outcome] / total, min(chances.get(outcome, 0.0), 1.0)
        divergence = rel_entr(share, chance) + rel_entr(1 - share, 1 - chance)
        if total * divergence > -math.log(_FALSE_ALARM):
            found = f"{played} gave {outcome} in {counts[outcome]:,} of {total:,} tries"
            raise NotEquivalent(f"{found}, and {stated} gives it the probability {chance:g}")
