"""Environments with several agents."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from distql import references
from distql.config.env import EnvSettings
from distql.envs.games import pursuit, written
from distql.envs.task import BuiltIn, Task

Opener = Callable[[EnvSettings, int], Task]

#: Each file starts with a comment that describes its game.
_SHIPPED = sorted(Path(__file__).with_name("data").glob("*.yaml"), key=lambda path: path.stem)

BUILT_IN: dict[str, BuiltIn] = {
    written.INLINE: BuiltIn("Your own game, from `payoffs` or `states`", written.open_inline),
    **{
        path.stem: BuiltIn(
            path.read_text("utf-8").partition("\n")[0].lstrip("# "),
            partial(written.open_shipped, path),
        )
        for path in _SHIPPED
    },
    "pursuit": BuiltIn("Two predators who must close in on their prey together", pursuit.open_game),
}


def opener(name: str) -> Opener | None:
    """What opens a built-in game or a game's file."""
    if references.is_yaml_file(name):
        return written.open_file
    return BUILT_IN[name].open if name in BUILT_IN else None
