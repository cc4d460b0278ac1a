"""Games written as data: those that come with distql, users' files, and `matrix`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from distql.config.arguments import check_names
from distql.config.env import EnvSettings
from distql.config.validation import validate
from distql.config.yaml_files import DEEPEST, MOST_BYTES, Document
from distql.envs.exact import may_never_end
from distql.envs.games.form import GameForm
from distql.envs.games.modelling import Modeller
from distql.envs.games.own import agent_names, own_game
from distql.envs.interface import Interface
from distql.envs.tabular import Model
from distql.envs.task import Task
from distql.errors import ConfigError, UsageError

#: The id of a game that is written out in `env.kwargs`.
INLINE = "matrix"

_MOST_BYTES = MOST_BYTES * 3 // 4
_SHORTEST_TIME_LIMIT, _TIME_LIMIT_PER_STATE = 100, 10
_PAIRS_OF_A_SMALL_GAME, _STEPS_FOR_A_SMALL_GAME = 100, 100_000

_read_shipped = lru_cache(Document.read)


def open_inline(settings: EnvSettings, seed: int) -> Task:
    return _open(settings, {}, None)


def open_file(settings: EnvSettings, seed: int) -> Task:
    """The task's settings hold the game itself, so that a run outlives the file."""
    if not Path(settings.id).is_file():
        raise ConfigError("env.id", f"there is no file {settings.id}")
    document = Document.read(Path(settings.id))
    if not isinstance(document.data, dict):
        raise UsageError(f"{document.name}: expected a game, such as `payoffs: [[1, 0], [0, 1]]`")
    return _open(settings.model_copy(update={"id": INLINE}), document.data, document)


def open_shipped(path: Path, settings: EnvSettings, seed: int) -> Task:
    game = _read_shipped(path).data
    parameters = game.get("parameters", {})
    check_names(settings.kwargs, parameters, "env.kwargs")
    task = _open(settings, game, None)
    kwargs = {name: task.settings.kwargs.get(name, usual) for name, usual in parameters.items()}
    return replace(task, settings=task.settings.model_copy(update={"kwargs": kwargs}))


@contextmanager
def _locating_errors(kwargs: dict[str, Any], document: Document | None) -> Iterator[None]:
    """Blame `env.kwargs` for what it gave, and the game's file for the rest."""
    try:
        yield
    except ConfigError as error:
        key = error.key
        if (own := key.removeprefix("parameters.")).partition(".")[0] in kwargs:
            key = own
        elif document:
            raise ConfigError(key, error.problem, document.place_of(key)) from None
        raise ConfigError(f"env.kwargs.{key}".rstrip("."), error.problem) from None


def _plain(game: dict[str, Any]) -> dict[str, Any]:
    """A copy without arrays or tuples, which fits in a run's config at one value to a line."""
    room = _MOST_BYTES

    def convert(value: Any, key: str, indent: int) -> Any:
        nonlocal room
        if room < getattr(value, "size", 0) or indent > 2 * (DEEPEST - 4):
            problem = f"is too large to hold: a game written out takes {_MOST_BYTES // 10**6} MB"
            raise ConfigError(key, f"{problem} at most")
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, dict):
            room -= sum(indent + len(str(name)) + 2 for name in value)
            return {name: convert(inner, key, indent + 2) for name, inner in value.items()}
        if isinstance(value, list | tuple):
            room -= 1
            return [convert(inner, key, indent + 2) for inner in value]
        room -= indent + len(str(value)) + 1
        return value

    return {name: convert(value, str(name), 4) for name, value in game.items()}


def _open(settings: EnvSettings, written: dict[str, Any], document: Document | None) -> Task:
    with _locating_errors(settings.kwargs, document):
        data = _plain(written | settings.kwargs)
        if isinstance(data.get("states"), dict):
            data["states"] = _named_by_text(data["states"])
        game = _with_parameters_set(data)
        model = Modeller(game).model()
    agents, states = len(model.action_counts), list(game.states or ["0"])
    interface = Interface(
        agent_names(agents),
        (Discrete(model.states),) * agents,
        tuple(map(Discrete, model.action_counts)),
        has_masks=bool((model.legal != model.legal[0]).any()),
        common_view=True,
    )
    time_limit = _default_time_limit(model)
    learner = {} if game.gamma is None else {"gamma": game.gamma}
    if time_limit is None:  # with no loops to keep states hot, long leniency is safe
        learner["theta"] = 1e6
    defaults: dict[str, Any] = {"learner": learner}
    if model.states * model.joint_actions <= _PAIRS_OF_A_SMALL_GAME:
        defaults["train"] = {"steps": _STEPS_FOR_A_SMALL_GAME}
    task = own_game(
        settings.model_copy(update={"kwargs": data | {"agents": agents}}),
        interface,
        model.environment,
        partial(_draw, states),
        time_limit=time_limit,
        rewards_are_equal=bool((model.reward == model.reward[:, :1]).all()),
    )
    return replace(task, model=model, defaults=defaults)


def _named_by_text(states: dict[Any, Any]) -> dict[str, Any]:
    named: dict[str, Any] = {
        str(name): {} if state is None else state for name, state in states.items()
    }
    if len(named) < len(states):
        raise ConfigError("states", "two of them have one name")
    return named


def _with_parameters_set(data: dict[str, Any]) -> GameForm:
    """A key that is named after a parameter gives it another value."""
    declared = data.get("parameters")
    names = declared.keys() - GameForm.model_fields.keys() if isinstance(declared, dict) else ()
    game = validate(GameForm, {key: value for key, value in data.items() if key not in names})
    changed = {name: data[name] for name in names if name in data}
    return game.model_copy(update={"parameters": game.parameters | changed})


def _default_time_limit(model: Model) -> int | None:
    limit = max(_SHORTEST_TIME_LIMIT, _TIME_LIMIT_PER_STATE * model.states)
    return limit if may_never_end(model) else None


def _draw(states: list[str], game: Any) -> str:
    return f"state {states[game.state[0]]}"
