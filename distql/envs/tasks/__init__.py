"""Single-agent tasks that distql ships or has compiled forms of.

Importing this registers the built-in ones with Gymnasium, as `distql/GridWorld-v0` and so on.
"""

from functools import partial

import gymnasium

from distql import references
from distql.envs.task import BuiltIn
from distql.envs.tasks.arm import DelayedArm
from distql.envs.tasks.gridworld import GridWorld, NoisyMaze
from distql.envs.tasks.inventory import Inventory
from distql.envs.tasks.opening import is_dynamics, open_compiled, open_dynamics, recognise

__all__ = ["BUILT_IN", "is_dynamics", "open_dynamics", "recognise"]

BUILT_IN: dict[str, BuiltIn] = {}

for _name, _kind, _time_limit, _description in [
    ("gridworld", GridWorld, 100, "A map of starts, goals, traps and walls, drawn or random"),
    ("noisy-maze", NoisyMaze, 100, "A grid world that sometimes reports a neighbouring cell"),
    ("inventory", Inventory, 365, "Order stock each period against random demand"),
    ("delayed-arm", DelayedArm, 100, "Hold a joint at a target while torque takes effect late"),
]:
    BUILT_IN[_name] = BuiltIn(_description, partial(open_compiled, _kind))
    gymnasium.register(
        f"distql/{_kind.__name__}-v0", references.name_of(_kind), max_episode_steps=_time_limit
    )
