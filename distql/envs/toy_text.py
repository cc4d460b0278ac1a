"""Gymnasium's toy-text environments, compiled from their transition table `P`."""

from dataclasses import replace
from typing import Any

import numpy as np

from distql.compiled.random import Purpose, derive_seeds
from distql.config.env import EnvSettings
from distql.envs.tabular import Model
from distql.envs.task import Grid, NotEquivalent, Substitute, Task


def model_from_table(table: Any, start: Any, actions: int, legal: Any = None) -> Model:
    """`table[state][action]` lists (probability, next state, reward, terminated)."""
    pairs = (
        [(chance, to, (reward,), ends) for chance, to, reward, ends in table[state][action]]
        for state in range(len(start))
        for action in range(actions)
    )
    return Model.from_outcomes((actions,), start, pairs, legal)


def _from_table(task: Task, env: Any, legal: Any = None, grid: Grid | None = None) -> Task:
    model = model_from_table(env.P, env.initial_state_distrib, int(env.action_space.n), legal)
    return replace(task, model=model, compiled=model.environment, grid=grid)


def _frozen_lake(task: Task, env: Any) -> Task:
    rows = [b"".join(row).decode().replace("H", "X").replace("F", ".") for row in env.desc]
    return _from_table(task, env, grid=Grid(rows, "←↓→↑"))


def _cliff_walking(task: Task, env: Any) -> Task:
    rows = ["." * 12] * 3 + ["S" + "X" * 10 + "G"]
    return _from_table(task, env, grid=Grid(rows, "↑→↓←"))


def _taxi(task: Task, env: Any) -> Task:
    if env.fickle_passenger:
        raise NotEquivalent("its table leaves out the fickle passenger")
    return _from_table(task, env, np.array([[env.action_mask(state)] for state in env.P]))


def with_map_drawn(settings: EnvSettings, env: Any, seed: int) -> EnvSettings:
    """FrozenLake draws a new map for each instance if it is given none, so fix one."""
    kwargs = settings.kwargs
    drawn = kwargs.get("map_name", "") is None and kwargs.get("desc") is None
    if not (drawn and any(cls.__name__ == "FrozenLakeEnv" for cls in type(env).__mro__)):
        return settings
    from gymnasium.envs.toy_text.frozen_lake import generate_random_map

    desc = generate_random_map(seed=derive_seeds(seed, Purpose.PROBE)[0])
    return settings.model_copy(update={"kwargs": kwargs | {"desc": desc}})


SUBSTITUTES: dict[str, Substitute] = {
    "gymnasium.envs.toy_text.frozen_lake:FrozenLakeEnv": _frozen_lake,
    "gymnasium.envs.toy_text.cliffwalking:CliffWalkingEnv": _cliff_walking,
    "gymnasium.envs.toy_text.taxi:TaxiEnv": _taxi,
}
