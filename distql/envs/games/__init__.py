"""Environments with several agents."""

from functools import partial
from pathlib import Path

from distql.envs.games import written
from distql.envs.task import BuiltIn

#: Each file starts with a comment that describes its game.
_SHIPPED = sorted(Path(__file__).with_name("data").glob("*.yaml"), key=lambda path: path.stem)

BUILT_IN: dict[str, BuiltIn] = {
    written.INLINE: BuiltIn("your own game, from `payoffs` or `states`", written.open_inline),
    **{
        path.stem: BuiltIn(
            path.read_text("utf-8").partition("\n")[0].lstrip("# "),
            partial(written.open_shipped, path),
        )
        for path in _SHIPPED
    },
}
