"""One process at a time may write a folder."""

import fcntl
import json
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from distql.errors import DistqlError, UsageError
from distql.storage.folder import Folder

_NAME = ".lock"
LEASE_SECONDS = 20.0


def exclusive(folder: Folder) -> AbstractContextManager[None]:
    return _file_lock(folder) if folder.is_local else _lease(folder)


def _refusal(folder: Folder) -> UsageError:
    return UsageError(f"another process is writing {folder}")


@contextmanager
def _file_lock(folder: Folder) -> Iterator[None]:
    """The system releases it however its holder ends."""
    try:
        Path(folder.root).mkdir(parents=True, exist_ok=True)
        file = Path(folder.path(_NAME)).open("a")  # noqa: SIM115
    except OSError as error:
        raise DistqlError(f"cannot write {folder}: {error.strerror}") from None
    with file:
        # Some cluster file systems have no locks, and a run must still be able to use them.
        with suppress(OSError):
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise _refusal(folder) from None
        yield


@contextmanager
def _lease(folder: Folder) -> Iterator[None]:
    """Object stores have no locks, so the holder keeps rewriting a file to show that it lives."""
    holder, released = uuid.uuid4().hex, threading.Event()

    def current() -> dict | None:
        return json.loads(folder.read(_NAME)) if folder.exists(_NAME) else None

    def renew() -> None:
        folder.write_json(_NAME, {"holder": holder, "time": time.time()})

    def keep_renewing() -> None:
        while not released.wait(LEASE_SECONDS / 10):
            with suppress(DistqlError):
                renew()

    found = current()
    while found and time.time() - found["time"] < LEASE_SECONDS:
        time.sleep(0.5)
        if (now := current()) and now != found:
            raise _refusal(folder)
        found = now
    renew()
    time.sleep(0.5)  # of two that started together, the later write wins
    if (current() or {}).get("holder") != holder:
        raise _refusal(folder)
    renewer = threading.Thread(target=keep_renewing, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        released.set()
        renewer.join()
        folder.delete(_NAME)
