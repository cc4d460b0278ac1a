"""distql's own games, for use with other libraries."""

from typing import Any

from distql.config.env import EnvSettings
from distql.config.validation import validate
from distql.envs import games
from distql.errors import ConfigError, suggestion


def parallel_env(
    game: str,
    *,
    render_mode: str | None = None,
    max_episode_steps: int | None = None,
    **kwargs: Any,
) -> Any:
    """A built-in game, or the one in a YAML file, as a PettingZoo parallel environment."""
    given = {"id": game, "kwargs": kwargs, "max_episode_steps": max_episode_steps}
    settings = validate(EnvSettings, given, "env")
    if (open_game := games.opener(settings.id)) is None:
        raise ConfigError("env.id", f"unknown game {game}{suggestion(game, games.BUILT_IN)}")
    make: Any = open_game(settings, 0).make
    return make(render_mode=render_mode)
