"""Stock control with lost sales: order each period, against Poisson demand."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from gymnasium.spaces import Discrete
from pydantic import Field

from distql.config.base import Count, NonNegative, Positive, Settings
from distql.config.validation import validate
from distql.envs.frame import Environment, Frame
from distql.envs.interface import Interface
from distql.envs.tabular import Model
from distql.envs.task import Task
from distql.envs.tasks.adapter import CompiledEnv

#: Demands less likely than this are left out.
_NEGLIGIBLE = 1e-12


class InventorySettings(Settings):
    capacity: Annotated[Count, Field(le=200)] = 20
    """The most that the store holds."""
    demand: Annotated[Positive, Field(le=100)] = 4.0
    """The mean demand in a period."""
    order_cost: NonNegative = 8.0
    """For placing an order of any size."""
    unit_cost: NonNegative = 1.0
    """For each unit ordered."""
    holding_cost: NonNegative = 0.5
    """For each unit left at the end of a period."""
    shortage_cost: NonNegative = 6.0
    """For each unit of demand that is not met."""


class Inventory(CompiledEnv):
    """The observation is the stock. The action is the order, which arrives before the demand."""

    has_masks = True
    max_episode_steps = 365

    def __init__(self, render_mode: str | None = None, **kwargs: Any) -> None:
        self.settings = validate(InventorySettings, kwargs, "env.kwargs")
        levels = self.settings.capacity + 1
        super().__init__(Discrete(levels), Discrete(levels), render_mode)

    @cached_property
    def model(self) -> Model:
        settings, levels = self.settings, self.settings.capacity + 1
        demands = np.arange(int(3 * settings.demand) + 30)
        log_factorials = np.array([math.lgamma(demand + 1) for demand in demands])
        chances = np.exp(demands * math.log(settings.demand) - settings.demand - log_factorials)
        demands, chances = demands[chances > _NEGLIGIBLE], chances[chances > _NEGLIGIBLE]
        stock, wanted, demand = np.ix_(np.arange(levels), np.arange(levels), demands)
        order = np.minimum(wanted, settings.capacity - stock)
        surplus = stock + order - demand
        cost = settings.order_cost * (order > 0) + settings.unit_cost * order
        cost = cost + np.maximum(settings.holding_cost * surplus, -settings.shortage_cost * surplus)
        return Model(
            action_counts=(levels,),
            start=np.eye(1, levels)[0],
            legal=(order == wanted).reshape(levels, 1, levels),
            first=np.arange(0, cost.size + 1, len(demands)),
            probability=np.tile(chances / chances.sum(), levels**2),
            next_state=np.maximum(surplus, 0).ravel(),
            reward=-cost.reshape(-1, 1),
            terminated=np.zeros(cost.size, np.bool_),
        )

    def builder(self, interface: Interface) -> Callable[[Frame], Environment]:
        return self.model.environment

    def defaults(self) -> dict[str, Any]:
        return {"learner": {"gamma": 0.95, "alpha": {"schedule": "visits", "power": 0.7}}}

    def compiled_task(self, task: Task) -> Task:
        return replace(super().compiled_task(task), model=self.model)

    def picture(self) -> str:
        stock = int(self.part.state[0])
        return f"[{'#' * stock:.<{self.settings.capacity}}] {stock} in stock\n"
