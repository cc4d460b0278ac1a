"""How long work tells its caller what is happening."""

import logging
import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from distql.training.ledger import Ledger
    from distql.training.player import Status


class Watcher:
    """Shows no progress, and logs notes. The command line has one that draws a bar."""

    def begin(self, total: int, unit: str) -> None:
        pass

    def progress(self, done: int, mean_return: float | None = None) -> None:
        pass

    def stage(self, doing: str) -> None:
        """A wait that is not measured, such as "starting Ray"."""

    def tell(self, text: str) -> None:
        """A plain fact about the run."""
        logging.getLogger("distql").info(text)

    def note(self, text: str) -> None:
        """Something that the user should know, such as a recovery."""
        logging.getLogger("distql").warning(text)


class Meter:
    """Adds the workers' answers up into progress and a recent mean return."""

    def __init__(self, watcher: Watcher, unit: str, ledger: "Ledger") -> None:
        self._watcher, self._by_steps = watcher, unit == "steps"
        self._last = [
            (*counts, math.nan) for counts in zip(ledger.steps, ledger.episodes, strict=True)
        ]
        self._done, self._episodes, self._returns = ledger.spent(unit), 0.0, 0.0

    def update(self, worker: int, status: "Status") -> None:
        steps, episodes, returns = self._last[worker]
        self._last[worker] = status.steps, status.episodes, status.return_sum
        self._done += status.steps - steps if self._by_steps else status.episodes - episodes
        if status.episodes > episodes and not math.isnan(returns):
            memory = 1 - 0.5 / len(self._last)
            self._episodes = memory * self._episodes + status.episodes - episodes
            self._returns = memory * self._returns + status.return_sum - returns
        self._watcher.progress(
            self._done, self._returns / self._episodes if self._episodes else None
        )
