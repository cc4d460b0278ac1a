"""What distql knows of Gymnasium's own environments: compiled forms, and settings that learn."""

from dataclasses import replace
from functools import partial
from typing import Any

from distql.envs.task import NotEquivalent, Substitute, Task
from distql.envs.tasks.blackjack import Blackjack
from distql.envs.tasks.control import Acrobot, CartPole, MountainCar, Pendulum
from distql.envs.tasks.dynamics import Dynamics, Simulation

_CART_POLE = "gymnasium.envs.classic_control.cartpole:CartPoleEnv"
_MOUNTAIN_CAR = "gymnasium.envs.classic_control.mountain_car:MountainCarEnv"
_PENDULUM = "gymnasium.envs.classic_control.pendulum:PendulumEnv"
_ACROBOT = "gymnasium.envs.classic_control.acrobot:AcrobotEnv"
_LUNAR_LANDER = "gymnasium.envs.box2d.lunar_lander:LunarLander"
_BLACKJACK = "gymnasium.envs.toy_text.blackjack:BlackjackEnv"


def _simulated(task: Task, dynamics: Dynamics) -> Task:
    return replace(task, compiled=partial(Simulation.of, dynamics, task.interface))


def _copied(kind: type[Dynamics], task: Task, env: Any, **others: float) -> Task:
    """With the constants of this very instance, which a factory may have changed."""
    fields = {name: float(getattr(env, name)) for name in kind._fields if name not in others}
    return _simulated(task, kind(**fields, **others))


def _require(env: Any, **attributes: Any) -> None:
    for name, expected in attributes.items():
        if getattr(env, name) != expected:
            raise NotEquivalent(f"its `{name}` is not {expected!r}")


def _cart_pole(task: Task, env: Any) -> Task:
    _require(env, kinematics_integrator="euler")
    step, fall = (0.0, -1.0) if env._sutton_barto_reward else (1.0, 1.0)
    return _copied(CartPole, task, env, step_reward=step, fall_reward=fall)


def _acrobot(task: Task, env: Any) -> Task:
    _require(env, book_or_nips="book", torque_noise_max=0, AVAIL_TORQUE=[-1, 0, 1], LINK_MOI=1)
    _require(env, LINK_LENGTH_1=1, LINK_MASS_1=1, LINK_MASS_2=1)
    _require(env, LINK_COM_POS_1=0.5, LINK_COM_POS_2=0.5)
    return _copied(Acrobot, task, env)


def _blackjack(task: Task, env: Any) -> Task:
    return _simulated(task, Blackjack(bool(env.natural), bool(env.sab)))


SUBSTITUTES: dict[str, Substitute] = {
    _CART_POLE: _cart_pole,
    _MOUNTAIN_CAR: partial(_copied, MountainCar),
    _PENDULUM: partial(_copied, Pendulum),
    _ACROBOT: _acrobot,
    _BLACKJACK: _blackjack,
}


def _within(*reach: float) -> dict[str, list[float]]:
    return {"low": [-bound for bound in reach], "high": list(reach)}


def _learner(gamma: float, alpha: float, epsilon: float) -> dict[str, Any]:
    return {
        "gamma": gamma,
        "alpha": {"schedule": "linear", "start": alpha, "end": alpha / 10},
        "epsilon": {"schedule": "linear", "start": epsilon, "end": epsilon / 10},
    }


#: Bounds are those within which good play stays, not those of the space.
DEFAULTS: dict[str, dict[str, Any]] = {
    _CART_POLE: {
        "encoder": {"bins": [4, 4, 6, 6], **_within(2.4, 3.0, 0.21, 3.0)},
        "learner": _learner(0.99, 0.2, 0.6) | {"epsilon": 0.5},
    },
    _MOUNTAIN_CAR: {"encoder": {"bins": 20}, "learner": _learner(1.0, 0.5, 0.1)},
    _PENDULUM: {"encoder": {"bins": [8, 8, 12]}, "learner": _learner(0.97, 0.5, 0.1)},
    _ACROBOT: {
        "encoder": {"bins": [3, 3, 3, 3, 8, 8], **_within(1, 1, 1, 1, 6, 12)},
        "learner": _learner(0.99, 0.3, 0.05),
    },
    _LUNAR_LANDER: {
        "encoder": {
            "tilings": 16,
            "low": [-1, 0, -1, -1.5, -0.8, -0.8, 0, 0],
            "high": [1, 1.5, 1, 0.5, 0.8, 0.8, 1, 1],
            # Even bins do not learn to land: tiles must be narrowest near the pad.
            0: {"edges": [-1.0, -0.3, 0.0, 0.3, 1.0]},
            1: {"edges": [-0.2, 0.0, 0.15, 0.6, 1.6]},
            2: {"edges": [-1.2, -0.4, 0.0, 0.4, 1.2]},
            3: {"edges": [-1.5, -0.7, -0.25, 0.0, 0.6]},
            4: {"edges": [-1.0, -0.25, 0.0, 0.25, 1.0]},
            5: {"edges": [-1.2, -0.3, 0.0, 0.3, 1.2]},
            6: "keep",  # whether each leg touches the ground
            7: "keep",
        },
        "learner": _learner(0.995, 0.3, 0.1) | {"initial_q": 40},
        "train": {"steps": 1_000_000},
    },
    _BLACKJACK: {"learner": {"gamma": 1.0, "alpha": {"schedule": "visits"}}},
}
