"""From a game as it is written to its `Model`. Errors name keys inside the game."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from distql.envs.games.form import (
    END,
    MOST_AGENTS,
    MOST_STATES,
    GameForm,
    StateForm,
    read_draw,
    read_payoff,
)
from distql.envs.tabular import Model, Outcome
from distql.errors import ConfigError, suggestion

#: Over all states and joint actions.
MOST_OUTCOMES = 1_000_000

Shape = tuple[int, ...]


def _shape_of(table: Any, key: str) -> Shape:
    """Going by the first entry at each level."""
    shape: list[int] = []
    while isinstance(table, list) and len(shape) <= MOST_AGENTS:
        if not table:
            raise ConfigError(key + ".0" * len(shape), "is empty")
        shape.append(len(table))
        table = table[0]
    return tuple(shape)


def _cells(table: Any, shape: Shape, key: str, agent: int = 0) -> Iterator[tuple[Any, str]]:
    """Each joint action's cell and key. Anything but a list stands for a whole table."""
    if agent == len(shape) or (agent == 0 and not isinstance(table, list)):
        yield from itertools.repeat((table, key), math.prod(shape[agent:]))
    elif not isinstance(table, list) or len(table) != shape[agent]:
        found = len(table) if isinstance(table, list) else f"{table!r:.60}"
        wanted = f"a list of {shape[agent]} entries, one for each action of agent_{agent}"
        raise ConfigError(key, f"the table is ragged: expected {wanted}, got {found}")
    else:
        for action, inner in enumerate(table):
            yield from _cells(inner, shape, f"{key}.{action}", agent + 1)


class Modeller:
    def __init__(self, game: GameForm) -> None:
        if (game.payoffs is None) == (not game.states):
            raise ConfigError("", "a game needs either `payoffs` or `states`")
        if len(game.states or ()) > MOST_STATES:
            raise ConfigError("states", f"a game has {MOST_STATES:,} states at most")
        for reserved in {END, "either"} & set(game.states or ()):
            raise ConfigError(f"states.{reserved}", "this name is reserved; choose another")
        self._game = game
        named = game.states or {"0": StateForm(payoffs=game.payoffs)}
        self._numbers = {name: number for number, name in enumerate(named)}
        #: By the prefix of their keys.
        self._states = {f"states.{n}." if game.states else "": s for n, s in named.items()}
        usual, key = self._usual_shape()
        self._agents = len(usual)
        self._shapes = [self._own_shape(s, usual, prefix) for prefix, s in self._states.items()]
        self._counts: Shape = tuple(map(max, zip(*self._shapes, strict=True)))
        self._check_size(key)

    def model(self) -> Model:
        start = np.zeros(len(self._states))
        given = next(iter(self._numbers)) if self._game.start is None else self._game.start
        for chance, state in read_draw(given, "start", self._state):
            start[state] += chance
        legal = np.arange(max(self._counts)) < np.array(self._shapes)[:, :, None]
        return Model.from_outcomes(self._counts, start, self._pairs(), legal)

    def _usual_shape(self) -> tuple[Shape, str]:
        """The agents' numbers of actions, and the key that they come from."""
        agents = self._game.agents
        shapes = itertools.chain(
            [(self._game.actions, "actions")],
            (
                (state.actions or _shape_of(getattr(state, name), prefix + name), prefix + name)
                for prefix, state in self._states.items()
                for name in ("next", "payoffs")
            ),
        )
        shape, key = next(((tuple(s), key) for s, key in shapes if s), ((), ""))
        if not shape:
            where = "states" if self._game.states else "payoffs"
            raise ConfigError(where, "expected a table, as in [[11, -30], [-30, 7]], or `actions`")
        may_hold_own = key.endswith("payoffs") and shape[-1] == len(shape) - 1 > 1
        if may_hold_own and agents is None:
            own, shared = len(shape) - 1, len(shape)
            raise ConfigError(
                key,
                f"is ambiguous; set `agents: {own}` if its innermost lists are each agent's own "
                f"reward, or `agents: {shared}` if they are the last agent's actions",
            )
        if may_hold_own and agents == len(shape) - 1:
            shape = shape[:-1]
        if agents not in (None, len(shape)):
            raise ConfigError(key, f"is for {len(shape)} agents, but `agents` is {agents}")
        if len(shape) > MOST_AGENTS:
            raise ConfigError(key, f"a game has {MOST_AGENTS} agents at most")
        return shape, key

    def _own_shape(self, state: StateForm, usual: Shape, prefix: str) -> Shape:
        if state.actions is not None and len(state.actions) != len(usual):
            raise ConfigError(
                f"{prefix}actions", f"expected a count for each of {len(usual)} agents"
            )
        return tuple(state.actions or usual)

    def _check_size(self, key: str) -> None:
        joint, states = math.prod(self._counts), len(self._states)
        if joint * states > MOST_OUTCOMES:
            size = f"{' × '.join(map(str, self._counts))} = {joint:,} joint actions"
            size += f" in each of {states:,} states" * (states > 1)
            raise ConfigError(key, f"{size} are too many to hold ({MOST_OUTCOMES:,} at most)")

    def _state(self, name: Any, key: str) -> int:
        if isinstance(name, list | dict) or str(name) not in self._numbers:
            known = [*self._numbers, END] if ".next" in key else list(self._numbers)
            hint = suggestion(name, known) or f"; expected one of {', '.join(known):.200}"
            raise ConfigError(key, f"there is no state {name!r:.60}{hint}")
        return self._numbers[str(name)]

    def _next_state(self, name: Any, key: str) -> int | None:
        return None if name == END else self._state(name, key)

    def _named(self, cell: Any, key: str) -> tuple[Any, str]:
        if isinstance(cell, str) and cell in self._game.parameters:
            return self._game.parameters[cell], f"parameters.{cell}"
        return cell, key

    def _payoff(self, cell: Any, key: str) -> float:
        return read_payoff(*self._named(cell, key), self._game.parameters)

    def _rewards(self, cell: Any, key: str) -> tuple[float, ...]:
        if not isinstance(cell, list):
            return (self._payoff(cell, key),) * self._agents
        if self._game.agents is None or len(cell) != self._agents:
            own = f"or with `agents: {self._agents}` a list of each one's own reward"
            raise ConfigError(key, f"the table is ragged: expected a number, {own}")
        return tuple(self._payoff(own, f"{key}.{agent}") for agent, own in enumerate(cell))

    def _pairs(self) -> Iterator[list[Outcome]]:
        """An episode that ends stays in its state, and so does an action that is masked."""
        held = 0
        for here, (prefix, state) in enumerate(self._states.items()):
            shape = self._shapes[here]
            payoffs = _cells(state.payoffs, shape, f"{prefix}payoffs")
            following = _cells(state.next, shape, f"{prefix}next")
            for joint in itertools.product(*map(range, self._counts)):
                if shape != self._counts and any(map(int.__ge__, joint, shape)):
                    yield [(1.0, here, (0.0,) * self._agents, True)]
                    continue
                paid = read_draw(*self._named(*next(payoffs)), self._rewards)
                moves = read_draw(*next(following), self._next_state)
                if (held := held + len(paid) * len(moves)) > MOST_OUTCOMES:
                    problem = f"a game has {MOST_OUTCOMES:,} outcomes at most"
                    raise ConfigError(prefix[:-1] or "payoffs", problem)
                yield [
                    (chance * share, here if to is None else to, rewards, to is None)
                    for chance, rewards in paid
                    for share, to in moves
                ]
