"""The errors that distql reports to users without a traceback of its own."""

import shlex
from collections.abc import Iterable
from difflib import get_close_matches


def suggestion(given: object, known: Iterable[str]) -> str:
    """The end of a message that offers the nearest known name, if any is near."""
    names = {name.lower(): name for name in known}
    nearest = get_close_matches(str(given).lower(), names, n=1)
    return f"; did you mean `{names[nearest[0]]}`?" if nearest else ""


class DistqlError(Exception):
    """A failure while running."""

    exit_code = 1


class UsageError(DistqlError):
    """Bad input, found before any work starts."""

    exit_code = 2


class ConfigError(UsageError):
    """A bad setting. `key` is its dotted path, which leads to its file and line."""

    def __init__(self, key: str, problem: str, place: str = "") -> None:
        super().__init__(key, problem, place)
        self.key, self.problem, self.place = key, problem, place

    def __str__(self) -> str:
        return ": ".join(part for part in (self.place, self.key, self.problem) if part)


class EnvironmentFailure(DistqlError):
    """The user's environment raised or hung. The message holds its traceback."""


class ProcessLost(DistqlError):
    """A worker, the parameter server or their node died."""


class Interrupted(KeyboardInterrupt):
    """A signal stopped the run. `folder` can be resumed."""

    def __init__(self, signal_number: int, folder: str | None = None) -> None:
        super().__init__(signal_number, folder)
        self.signal_number, self.folder = signal_number, folder

    @property
    def exit_code(self) -> int:
        return 128 + self.signal_number

    def advice(self) -> str:
        if self.folder is None:
            return "Stopped."
        return f"Stopped. To continue: distql resume {shlex.quote(self.folder)}"
