"""One mechanism for every setting that changes over training: α, ε and the temperature.

With t the schedule's clock, or the number of earlier visits:

    linear       start + (end - start)·min(1, t/over)
    exponential  start·decay^t,              held at `end` once it gets there
    inverse      start/(1 + rate·t)^power,   likewise
    piecewise    straight lines between points, flat outside them
    spread       start - rate·Var Q(s,·),    likewise
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from distql.arrays import Floats, Records, records
from distql.compiled import Part, jitable
from distql.config.schedules import ScheduleSettings

if TYPE_CHECKING:
    from distql.learning.team import Team

CONSTANT, LINEAR, EXPONENTIAL, INVERSE, PIECEWISE, SPREAD = range(6)
STEPS, EPISODES, VISITS = range(3)
#: In place of an action, asks for a schedule by the visits to the whole state.
ANY_ACTION = -1

_SHAPES = {
    "constant": CONSTANT,
    "linear": LINEAR,
    "exponential": EXPONENTIAL,
    "inverse": INVERSE,
    "visits": INVERSE,
    "piecewise": PIECEWISE,
    "spread": SPREAD,
}
_CLOCKS = {"steps": STEPS, "episodes": EPISODES, "visits": VISITS}

# A power costs as much as the rest of a step, so visit schedules are looked up by the leading
# bits of the count: exactly up to 2,048 visits, and within 0.1% of the count beyond.
_DROPPED_BITS = 42
_FIRST_ENTRY = int(np.float64(1).view(np.int64)) >> _DROPPED_BITS
_ENTRIES = 54 << (52 - _DROPPED_BITS)


@jitable
def _inverse(t: Any, start: float, rate: float, power: float) -> Any:
    return start / (1.0 + rate * t) ** power


@lru_cache(maxsize=16)
def _tabulate(shapes: tuple[tuple[float, float, float, float], ...]) -> Floats:
    counts = ((np.arange(_ENTRIES) + _FIRST_ENTRY) << _DROPPED_BITS).view(np.float64)
    return np.array([np.maximum(end, _inverse(counts - 1, *shape)) for end, *shape in shapes])


class Schedule(Part):
    """A schedule for each agent."""

    plans: Records
    points: Floats  # [agent, (t, value), point]
    by_visits: Floats  # [agent, entry]

    in_registers = ("plans",)

    @classmethod
    def create(cls, settings: Sequence[ScheduleSettings]) -> "Schedule":
        numbers = ("start", "end", "over", "decay", "rate", "power")
        boosts = ("boost_above", "boost_factor", "boost_limit")
        plans = records(
            len(settings),
            **dict.fromkeys((*numbers, *boosts), np.float64),
            form=np.uint8,
            clock=np.uint8,
            per_worker=np.bool_,
        )
        longest = max(len(plan.points or ()) for plan in settings)
        points = np.zeros((len(settings), 2, longest))
        for agent, plan in enumerate(settings):
            boost = plan.boost
            plans[agent] = (
                *(getattr(plan, name) or 0.0 for name in numbers),
                *((boost.above, boost.factor, boost.limit) if boost else (math.inf, 1.0, 1.0)),
                _SHAPES[plan.schedule],
                _CLOCKS[plan.clock or "steps"],
                plan.per_worker,
            )
            if plan.points:
                points[agent] = np.transpose((plan.points + plan.points[-1:] * longest)[:longest])
        shapes = tuple((p.end or 0, p.start or 0, p.rate or 0, p.power or 0) for p in settings)
        needed = any(plan.clock == "visits" for plan in settings)
        return cls(plans, points, _tabulate(shapes) if needed else np.zeros((0, 0)))

    def value(self, team: "Team", agent: int, state: int, action: int) -> float:
        plan = self.plans[agent]
        if plan.form == CONSTANT:
            return plan.start
        if plan.clock == VISITS:
            count = np.float64(team.visits(state, action) + 1.0)
            entry = (count.view(np.int64) >> _DROPPED_BITS) - _FIRST_ENTRY
            return self.by_visits[agent, np.uint32(entry)]
        if plan.form == SPREAD:
            return max(plan.end, plan.start - plan.rate * team.variance(agent, state))
        return self.at(agent, team.clock.now(plan.clock == EPISODES, plan.per_worker))

    def at(self, agent: int, t: float) -> float:
        plan = self.plans[agent]
        if plan.form == LINEAR:
            if t >= plan.over:
                return plan.end
            return plan.start + (plan.end - plan.start) * (t / plan.over)
        if plan.form == EXPONENTIAL:
            return max(plan.end, plan.start * plan.decay ** float(t))
        if plan.form == INVERSE:
            return max(plan.end, _inverse(float(t), plan.start, plan.rate, plan.power))
        return self.between_points(agent, t)

    def between_points(self, agent: int, t: float) -> float:
        t0, v0 = self.points[agent, 0, 0], self.points[agent, 1, 0]
        for point in range(1, self.points.shape[2]):
            t1, v1 = self.points[agent, 0, point], self.points[agent, 1, point]
            if t < t1:
                return v0 if t <= t0 else v0 + (v1 - v0) * (t - t0) / (t1 - t0)
            t0, v0 = t1, v1
        return v0

    def boosted(self, agent: int, value: float, reward: float) -> float:
        plan = self.plans[agent]
        if abs(reward) > plan.boost_above:
            return max(value, min(plan.boost_limit, plan.boost_factor * value))
        return value
