"""Actors on Ray. Workers and the server are plain objects, kept in boxes that Ray runs."""

import os
import pickle
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from distql.errors import DistqlError, ProcessLost
from distql.storage.folder import Folder
from distql.training import ray_start
from distql.training.hosts import Future, Host
from distql.training.signals import Signals, hung
from distql.training.user_code import UserCode

_POLL_SECONDS = 0.1
_PLACEMENT_SECONDS = 120.0
_CLOSING_SECONDS = 0.5
#: Simulators may mostly wait, so they get a process each, up to this many for each CPU.
_MOST_PROCESSES_PER_CPU = 16


class Box:
    """One Ray actor, which holds one object or several."""

    def __init__(self, home: str | None, search_path: list[str]) -> None:
        if home:
            os.environ["HOME"] = home
        sys.path += [entry for entry in search_path if entry not in sys.path]
        self._objects: dict[int, Any] = {}

    def receive(self, code: UserCode) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="distql-") if code.sources else None
        code.install(Path(self._scratch.name if self._scratch else ""))

    def build(self, number: int, kind: Callable[..., Any], *args: Any) -> None:
        try:
            self._objects[number] = kind(*args)
        except Exception as error:
            self._objects[number] = error

    def call(self, number: int, method: str, *args: Any) -> Any:
        if isinstance(held := self._objects[number], Exception):
            raise held
        return getattr(held, method)(*args)

    def close(self) -> None:
        for held in self._objects.values():
            getattr(held, "close", lambda: None)()
        self._scratch = None


class _Placed(NamedTuple):
    box: Any
    number: int


class _Writable:
    """Arrives as a private copy. Ray's own delivery makes arrays read-only."""

    def __init__(self, value: Any) -> None:
        from ray import cloudpickle

        self._pickled = cloudpickle.dumps(value)

    def __reduce__(self) -> tuple:
        return pickle.loads, (self._pickled,)


class RayHost(Host):
    def __init__(self, signals: Signals, is_private: bool) -> None:
        import ray

        super().__init__(signals)
        self._ray, self._is_private = ray, is_private
        self._box = ray.remote(Box)
        self._placed: list[_Placed] = []
        self._numbers = count()
        self._methods: dict[tuple[Any, int], Any] = {}
        self._unplaced: list[Future] = []

    @property
    def cpus(self) -> int:
        return max(int(self._ray.cluster_resources().get("CPU", 0)), 1)

    def spawn(
        self,
        kind: Callable[..., Any],
        arguments: Sequence[tuple],
        *,
        cpus: float = 0.0,
        may_share: bool = False,
    ) -> list[_Placed]:
        processes = min(len(arguments), self.cpus * (1 if may_share else _MOST_PROCESSES_PER_CPU))
        # Ray leaves an actor waiting for ever if it asks for more than is free.
        free = 0.0 if self._is_private else self._ray.available_resources().get("CPU", 0.0)
        each = cpus if free >= cpus * processes else int(50 * min(free / processes, 1)) / 100
        options = self._box.options(num_cpus=each, scheduling_strategy="SPREAD")
        home = str(Path.home()) if self._is_private else None
        boxes = [options.remote(home, sys.path) for _ in range(processes)]
        code = self._ray.put(UserCode.gather(with_files=not self._is_private))
        self._unplaced += [box.receive.remote(code) for box in boxes]
        placed = [_Placed(boxes[n % processes], next(self._numbers)) for n in range(len(arguments))]
        for (box, number), args in zip(placed, arguments, strict=True):
            self._unplaced.append(box.build.remote(number, kind, *args))
        self._placed += placed
        return placed

    def call(self, actor: _Placed, method: str, *args: Any, results: int = 1) -> Any:
        if (actor.box, results) not in self._methods:
            self._methods[actor.box, results] = actor.box.call.options(num_returns=results)
        return self._methods[actor.box, results].remote(actor.number, method, *args)

    def share(self, value: Any, writable: bool = False) -> Any:
        return self._ray.put(_Writable(value) if writable else value)

    def wait(self, futures: Collection[Future], timeout: float | None = None) -> list[Future]:
        self._await_placement()
        ready = self._poll(list(futures), timeout)
        if not ready:
            raise hung(timeout or 0)
        return ready

    def get(self, future: Future) -> Any:
        self._await_placement()
        errors = self._ray.exceptions
        while True:
            try:
                return self._ray.get(future, timeout=_POLL_SECONDS)
            except errors.GetTimeoutError:
                self.signals.raise_if_overdue()
            except errors.RayError as error:
                raise self._translated(error) from None

    def release(self, *actors: _Placed) -> None:
        ending = set(actors or self._placed)
        self._placed = [placed for placed in self._placed if placed not in ending]
        boxes = {placed.box for placed in ending} - {placed.box for placed in self._placed}
        self._methods = {key: m for key, m in self._methods.items() if key[0] not in boxes}
        if not actors:
            self._unplaced = []
        if not boxes:
            return
        with suppress(self._ray.exceptions.RayError):
            closing = [box.close.remote() for box in boxes]
            self._ray.wait(closing, num_returns=len(closing), timeout=_CLOSING_SECONDS)
            # A signal to the whole process group ends Ray too, and asking it anything would hang.
            if not (self.signals.received and self._is_private):
                for box in boxes:
                    self._ray.kill(box)

    def reachable(self, folder: Folder) -> Folder | None:
        return folder if self._is_private or not folder.is_local else None

    def _poll(self, futures: list[Future], timeout: float | None) -> list[Future]:
        deadline = time.monotonic() + (timeout or float("inf"))
        while time.monotonic() < deadline:
            self.signals.raise_if_overdue()
            ready, rest = self._ray.wait(futures, timeout=_POLL_SECONDS, fetch_local=False)
            if ready and len(rest) > 2:  # take all that are there, to keep a large round linear
                more, _ = self._ray.wait(rest, num_returns=len(rest), timeout=0, fetch_local=False)
                ready += more
            if ready:
                return ready
        return []

    def _await_placement(self) -> None:
        waiting, self._unplaced = self._unplaced, []
        for future in waiting:
            if not self._poll([future], _PLACEMENT_SECONDS):
                raise DistqlError(
                    f"the cluster found no room for an actor in {_PLACEMENT_SECONDS:g} s"
                )
            self.get(future)

    def _translated(self, error: BaseException) -> BaseException:
        errors = self._ray.exceptions
        cause: Any = error
        while isinstance(cause, errors.RayTaskError):
            cause = cause.cause
        if isinstance(cause, DistqlError):
            return cause
        lost = (
            errors.RayActorError,
            errors.ObjectLostError,
            errors.NodeDiedError,
            errors.OutOfMemoryError,
        )
        return ProcessLost("a worker or the server was lost") if isinstance(cause, lost) else error


@contextmanager
def ray_host(signals: Signals, address: str | None) -> Iterator[RayHost]:
    """A Ray that the caller already runs is used, and left running."""
    is_private = not ray_start.is_running() and address in (None, "local")
    session: Any = nullcontext()
    if not ray_start.is_running():
        session = ray_start.private_ray() if is_private else ray_start.joined_ray(str(address))
    with session:
        signals.install()
        host = RayHost(signals, is_private)
        try:
            signals.raise_if_received()
            yield host
        finally:
            host.release()
