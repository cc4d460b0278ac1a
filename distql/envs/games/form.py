"""The form in which a tabular game is written, and the cells of its tables."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from pydantic import Field

from distql.config.base import Count, Settings, Share
from distql.errors import ConfigError, suggestion

MOST_AGENTS = 20
MOST_STATES = 10_000
#: In `next`, ends the episode.
END = "end"

_MINUS_SIGNS = str.maketrans("−–‐‑", "----")
_FRACTION = re.compile(r"(-?[\d.]+)\s*/\s*(-?[\d.]+)")
_PROBABILITY_TOLERANCE = 1e-6

Outcome = TypeVar("Outcome")


class StateForm(Settings):
    payoffs: Any = 0
    """A table with one level of lists for each agent, or one payoff for every joint action."""
    next: Any = END
    """Likewise, the state that follows, or `end`."""
    actions: list[Count] | None = None
    """How many actions each agent has here, if not as many as elsewhere."""


class GameForm(Settings):
    agents: Annotated[Count, Field(le=MOST_AGENTS)] | None = None
    """How many play. By default, as many as the first table has levels."""
    actions: list[Count] | None = None
    """How many actions each agent has. By default, the shape of the first table."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """Payoffs that tables call by name, and that `env.kwargs` can change."""
    payoffs: Any = None
    """The table of a game with one state, which ends after one step."""
    states: dict[str, StateForm] | None = None
    """The states by name. Agents observe their numbers, counted from 0 in this order."""
    start: Any = None
    """Where play starts. By default, in the first state."""
    gamma: Share | None = None
    """The default for `learner.gamma`."""


def _number(given: Any) -> float | None:
    """Text counts too: papers print their own minus sign, and JSON's keys are always text."""
    if isinstance(given, str):
        given = given.translate(_MINUS_SIGNS)
    if not isinstance(given, bool):
        with suppress(TypeError, ValueError, OverflowError):
            return number if math.isfinite(number := float(given)) else None
    return None


def read_payoff(given: Any, key: str, parameters: dict[str, Any]) -> float:
    if (number := _number(given)) is not None:
        return number
    text = given.translate(_MINUS_SIGNS) if isinstance(given, str) else ""
    if split := _FRACTION.fullmatch(text):
        either = f"{{either: [{split[1]}, {split[2]}]}}"
        hint = f"; write {either} for a random payoff, or a fraction as a decimal"
    elif re.fullmatch(r"-?\d+,\s*-?\d+", text) or re.search(r"^\(|\)$", text):
        hint = "; write a decimal as 0.5, and own rewards as [4, 3] with `agents: 2`"
    elif re.search(r"\d[\s;]+-?\d", text):
        hint = "; write each row as a list with commas, as in [[11, -30], [-30, 7]]"
    else:
        hint = suggestion(text, parameters)
    raise ConfigError(key, f"expected a number, got {given!r:.60}{hint}")


def _probability(given: Any, key: str) -> float:
    number = _number(given)
    if isinstance(given, str) and (split := _FRACTION.fullmatch(given)):
        above, below = map(_number, split.groups())
        number = above / below if above is not None and below else None
    if number is None or not 0 <= number <= 1:
        raise ConfigError(key, f"expected a probability such as 0.25 or 1/3, got {given!r:.60}")
    return number


def _listed_draw(cell: dict[Any, Any], key: str) -> list[tuple[float, Any, str]]:
    for name in cell.keys() - {"either", "chances"}:
        raise ConfigError(f"{key}.{name}", "unknown key; expected either, chances")
    options = cell["either"]
    if not isinstance(options, list) or not options:
        raise ConfigError(f"{key}.either", f"expected a list of outcomes, got {options!r:.60}")
    chances = cell.get("chances", [1 / len(options)] * len(options))
    if not isinstance(chances, list) or len(chances) != len(options):
        raise ConfigError(f"{key}.chances", f"expected a list of {len(options)} probabilities")
    return [
        (_probability(chance, f"{key}.chances.{n}"), option, f"{key}.either.{n}")
        for n, (chance, option) in enumerate(zip(chances, options, strict=True))
    ]


def read_draw(
    cell: Any, key: str, read: Callable[[Any, str], Outcome]
) -> list[tuple[float, Outcome]]:
    """Each outcome with its probability, from one outcome, `{outcome: probability, ...}` or
    `{either: [outcomes], chances: [probabilities]}`, where the chances are equal unless given."""
    if not isinstance(cell, dict):
        return [(1.0, read(cell, key))]
    if "either" in cell:
        draw = _listed_draw(cell, key)
    elif None in cell.values():
        raise ConfigError(key, "an outcome has no probability; write them as {14: 0.5, 0: 0.5}")
    else:
        draw = [(_probability(p, f"{key}.{o}"), o, f"{key}.{o}") for o, p in cell.items()]
    total = math.fsum(chance for chance, _, _ in draw)
    if abs(total - 1) > _PROBABILITY_TOLERANCE:
        hint = "; write a third as 1/3" if abs(total - 1) < 0.02 else ""
        raise ConfigError(key, f"the probabilities sum to {total:.9g}, not 1{hint}")
    return [(chance / total, read(outcome, place)) for chance, outcome, place in draw]
