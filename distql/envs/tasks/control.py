"""Gymnasium's classic control tasks, compiled. Fields are named as Gymnasium's attributes."""

import math

import numpy as np

from distql.arrays import Floats
from distql.compiled import Random, jitable
from distql.envs.tasks.dynamics import Dynamics


@jitable
def clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@jitable
def _wrapped(angle: float) -> float:
    """The same angle, between -π and π."""
    return angle - math.tau * np.floor(angle / math.tau + 0.5)


class CartPole(Dynamics):
    """Barto, Sutton and Anderson (1983). The state is x, its rate, the angle and its rate."""

    gravity: float
    masspole: float
    total_mass: float
    length: float
    polemass_length: float
    force_mag: float
    tau: float
    x_threshold: float
    theta_threshold_radians: float
    step_reward: float
    fall_reward: float

    def reset(self, state: Floats, rng: Random) -> None:
        for at in range(4):
            state[at] = rng.uniform(-0.05, 0.05)

    def step(self, state: Floats, action: int, rng: Random) -> tuple[float, bool]:
        spin, sin, cos = state[3], math.sin(state[2]), math.cos(state[2])
        force, per_mass = (2 * action - 1) * self.force_mag, 1.0 / self.total_mass
        push = (force + self.polemass_length * spin**2 * sin) * per_mass
        inertia = self.length * (4.0 / 3.0 - self.masspole * cos**2 * per_mass)
        turn = (self.gravity * sin - cos * push) / inertia
        state[0] += self.tau * state[1]
        state[1] += self.tau * (push - self.polemass_length * turn * cos * per_mass)
        state[2] += self.tau * spin
        state[3] += self.tau * turn
        fallen = abs(state[0]) > self.x_threshold or abs(state[2]) > self.theta_threshold_radians
        return self.fall_reward if fallen else self.step_reward, fallen


class MountainCar(Dynamics):
    """Moore (1990). The state is the position and the velocity."""

    min_position: float
    max_position: float
    max_speed: float
    goal_position: float
    goal_velocity: float
    force: float
    gravity: float

    def reset(self, state: Floats, rng: Random) -> None:
        state[0] = rng.uniform(-0.6, -0.4)

    def step(self, state: Floats, action: int, rng: Random) -> tuple[float, bool]:
        pull = (action - 1) * self.force - math.cos(3 * state[0]) * self.gravity
        velocity = clip(state[1] + pull, -self.max_speed, self.max_speed)
        state[0] = position = clip(state[0] + velocity, self.min_position, self.max_position)
        state[1] = max(velocity, 0.0) if position == self.min_position else velocity
        return -1.0, position >= self.goal_position and state[1] >= self.goal_velocity


class Pendulum(Dynamics):
    """The state is the angle from upright, its rate, and the angle's sine."""

    max_speed: float
    max_torque: float
    dt: float
    g: float
    m: float
    l: float  # noqa: E741

    state_size = 3

    def reset(self, state: Floats, rng: Random) -> None:
        state[0], state[1] = rng.uniform(-math.pi, math.pi), rng.uniform(-1.0, 1.0)

    def step(self, state: Floats, action: Floats, rng: Random) -> tuple[float, bool]:
        angle, spin, torque = state[0], state[1], clip(action[0], -self.max_torque, self.max_torque)
        turn = 1.5 * self.g / self.l * state[2] + 3.0 / (self.m * self.l**2) * torque
        state[1] = clip(spin + turn * self.dt, -self.max_speed, self.max_speed)
        state[0] = _wrapped(angle + state[1] * self.dt)
        return -(angle**2 + 0.1 * spin**2 + 0.001 * torque**2), False

    def observe(self, state: Floats, obs: Floats) -> None:
        state[2] = math.sin(state[0])
        obs[0], obs[1], obs[2] = math.cos(state[0]), state[2], state[1]


@jitable
def _acrobot_turns(
    angle1: float, angle2: float, spin1: float, spin2: float, torque: float
) -> tuple[float, float]:
    """Both angular accelerations, for links of unit mass, length and moment of inertia."""
    sin2, cos2 = math.sin(angle2), math.cos(angle2)
    d1, d2 = 3.5 + cos2, 1.25 + 0.5 * cos2
    phi2 = 0.5 * 9.8 * math.sin(angle1 + angle2)
    phi1 = 1.5 * 9.8 * math.sin(angle1) - (0.5 * spin2 + spin1) * spin2 * sin2 + phi2
    turn2 = (torque + d2 / d1 * phi1 - 0.5 * spin1**2 * sin2 - phi2) / (1.25 - d2 / d1 * d2)
    return -(d2 * turn2 + phi1) / d1, turn2


class Acrobot(Dynamics):
    """Sutton (1996). The state is two angles and their rates; a step is one of Runge-Kutta 4."""

    dt: float
    MAX_VEL_1: float
    MAX_VEL_2: float

    state_size = 4

    def reset(self, state: Floats, rng: Random) -> None:
        for at in range(4):
            state[at] = np.float32(rng.uniform(-0.1, 0.1))

    def step(self, state: Floats, action: int, rng: Random) -> tuple[float, bool]:
        angle1, angle2, spin1, spin2 = state[0], state[1], state[2], state[3]
        rate1 = rate2 = turn1 = turn2 = 0.0
        for ahead, weight in ((0.0, 1 / 6), (0.5, 1 / 3), (0.5, 1 / 3), (1.0, 1 / 6)):
            time, share = ahead * self.dt, weight * self.dt
            trial1, trial2 = angle1 + time * rate1, angle2 + time * rate2
            rate1, rate2 = spin1 + time * turn1, spin2 + time * turn2
            turn1, turn2 = _acrobot_turns(trial1, trial2, rate1, rate2, action - 1.0)
            state[0] += share * rate1
            state[1] += share * rate2
            state[2] += share * turn1
            state[3] += share * turn2
        state[0], state[1] = _wrapped(state[0]), _wrapped(state[1])
        state[2] = clip(state[2], -self.MAX_VEL_1, self.MAX_VEL_1)
        state[3] = clip(state[3], -self.MAX_VEL_2, self.MAX_VEL_2)
        raised = -math.cos(state[0]) - math.cos(state[0] + state[1]) > 1.0
        return 0.0 if raised else -1.0, raised

    def observe(self, state: Floats, obs: Floats) -> None:
        obs[0], obs[1] = math.cos(state[0]), math.sin(state[0])
        obs[2], obs[3] = math.cos(state[1]), math.sin(state[1])
        obs[4], obs[5] = state[2], state[3]
