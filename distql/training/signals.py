"""Ctrl-C and SIGTERM as a flag that the driver reads between slices of work."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from distql.errors import EnvironmentFailure, Interrupted

#: How long after a signal the driver may still try for a newer checkpoint.
GRACE_SECONDS = 1.2
_STOPPING = (signal.SIGINT, signal.SIGTERM)


def hung(seconds: float) -> EnvironmentFailure:
    return EnvironmentFailure(
        f"no answer for {seconds:g} s (`train.step_timeout`): it seems to hang"
    )


class Signals:
    """Handlers can be set only in the main thread. In any other, no signal ever arrives."""

    def __init__(self) -> None:
        self.received: int | None = None
        self._received_at = 0.0
        self._watched_for: float | None = None
        self._previous: dict[int, Any] = {}

    @contextmanager
    def caught(self) -> Iterator["Signals"]:
        if threading.current_thread() is threading.main_thread():
            self._previous = {n: signal.getsignal(n) for n in (*_STOPPING, signal.SIGALRM)}
        self.install()
        try:
            yield self
        finally:
            for number, handler in self._previous.items():
                signal.signal(number, signal.SIG_DFL if handler is None else handler)
            self._previous = {}

    def install(self) -> None:
        """Again after Ray starts, since it sets a handler of its own."""
        for number in self._previous:
            signal.signal(number, self._on_alarm if number == signal.SIGALRM else self._on_stop)

    def raise_if_received(self) -> None:
        if self.received:
            raise Interrupted(self.received)

    def raise_if_overdue(self) -> None:
        if time.monotonic() - self._received_at > GRACE_SECONDS:
            self.raise_if_received()

    @contextmanager
    def watching(self, seconds: float | None) -> Iterator[None]:
        """Break into code that takes longer than this, or than the grace after a signal."""
        self.raise_if_overdue()
        if not self._previous:
            yield
            return
        self._watched_for = seconds or 0.0
        signal.setitimer(signal.ITIMER_REAL, GRACE_SECONDS if self.received else self._watched_for)
        try:
            yield
        finally:
            self._watched_for = None
            signal.setitimer(signal.ITIMER_REAL, 0)

    def _on_stop(self, number: int, _frame: FrameType | None) -> None:
        if not self.received:
            self.received, self._received_at = number, time.monotonic()
            if self._watched_for is not None:
                signal.setitimer(signal.ITIMER_REAL, GRACE_SECONDS)

    def _on_alarm(self, _number: int, _frame: FrameType | None) -> None:
        if self._watched_for is not None:
            self.raise_if_received()
            raise hung(self._watched_for)
