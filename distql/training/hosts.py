"""Where actors live. The driver treats this process and Ray alike."""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from distql.storage.folder import Folder
from distql.training.signals import Signals
from distql.training.watcher import Watcher

#: Handles that only the host which made them understands.
Actor = Any
Future = Any


def available_cpus() -> int:
    """Those that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Host:
    def __init__(self, signals: Signals) -> None:
        self.signals = signals

    @property
    def cpus(self) -> int:
        """How many actors can work at once."""
        raise NotImplementedError

    def spawn(
        self,
        kind: Callable[..., Any],
        arguments: Sequence[tuple],
        *,
        cpus: float = 0.0,
        may_share: bool = False,
    ) -> list[Actor]:
        """An actor `kind(*args)` for each tuple. A failure to build one shows at its first call.

        Each reserves `cpus` on a cluster. `may_share` says that they never wait on anything, so
        that several can live in one process when there are more of them than CPUs.
        """
        raise NotImplementedError

    def call(self, actor: Actor, method: str, *args: Any, results: int = 1) -> Any:
        """A future, or one for each item if the method returns several `results`.

        An argument may be a future. An actor runs its calls in order.
        """
        raise NotImplementedError

    def share(self, value: Any, writable: bool = False) -> Any:
        """A stand-in for a large argument that goes to many calls or actors.

        Its arrays may arrive read-only, which kernels treat as another type, unless `writable`.
        """
        return value

    def wait(self, futures: Collection[Future], timeout: float | None = None) -> list[Future]:
        """Those that are ready, as soon as any is.

        Raises `Interrupted` once the grace after a signal is over, and `EnvironmentFailure` if
        nothing is ready within `timeout` seconds.
        """
        raise NotImplementedError

    def get(self, future: Future) -> Any:
        """Waits if need be. Raises what the call raised, or `ProcessLost`."""
        raise NotImplementedError

    def release(self, *actors: Actor) -> None:
        """Close and end these actors, or all if none is named."""
        raise NotImplementedError

    def reachable(self, folder: Folder) -> Folder | None:
        """The folder, if every actor can write to it."""
        return folder


@dataclass(eq=False)
class _Later:
    ready: bool = False
    value: Any = None


class LocalHost(Host):
    """Runs calls one at a time, in the order made, whenever someone waits."""

    def __init__(self, signals: Signals | None = None) -> None:
        super().__init__(signals or Signals())
        self._actors: list[Any] = []
        self._queue: deque[tuple[Callable[..., Any], tuple, list[_Later]]] = deque()

    @property
    def cpus(self) -> int:
        return 1

    def spawn(
        self,
        kind: Callable[..., Any],
        arguments: Sequence[tuple],
        *,
        cpus: float = 0.0,
        may_share: bool = False,
    ) -> list[Actor]:
        first = len(self._actors)
        with self.signals.watching(None):
            self._actors.extend(kind(*args) for args in arguments)
        return self._actors[first:]

    def call(self, actor: Actor, method: str, *args: Any, results: int = 1) -> Any:
        futures = [_Later() for _ in range(results)]
        self._queue.append((getattr(actor, method), args, futures))
        return futures if results > 1 else futures[0]

    def wait(self, futures: Collection[Future], timeout: float | None = None) -> list[Future]:
        wanted = futures if isinstance(futures, set | dict) else set(futures)
        ready = [future for future in futures if future.ready]
        while not ready:
            method, args, outputs = self._queue.popleft()
            with self.signals.watching(timeout):
                result = method(*(arg.value if isinstance(arg, _Later) else arg for arg in args))
            for future, value in zip(
                outputs, result if len(outputs) > 1 else [result], strict=True
            ):
                future.ready, future.value = True, value
            ready = [future for future in outputs if future in wanted]
        return ready

    def get(self, future: Future) -> Any:
        return self.wait([future])[0].value

    def release(self, *actors: Actor) -> None:
        if not actors:
            self._queue.clear()
        for actor in actors or list(self._actors):
            self._actors.remove(actor)
            with suppress(Exception):  # it may be what just failed
                getattr(actor, "close", lambda: None)()


@contextmanager
def open_host(
    parallel: bool, address: str | None, use_ray: bool, watcher: Watcher
) -> Iterator[Host]:
    """Ray if it is allowed, and there is an address or work to share; or else this process.

    While the host is open, Ctrl-C and SIGTERM only set a flag in its `signals`.
    """
    address = address or os.environ.get("RAY_ADDRESS")
    with Signals().caught() as signals:
        if use_ray and (parallel or address):
            from distql.training.ray_host import ray_host

            watcher.stage("joining Ray" if address else "starting Ray")
            with ray_host(signals, address) as on_ray:
                yield on_ray
        else:
            host = LocalHost(signals)
            try:
                yield host
            finally:
                host.release()
