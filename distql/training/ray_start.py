"""Starting a private Ray on this machine, or joining a cluster."""

import logging
import os
import re
import secrets
import site
import socket
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from distql.errors import DistqlError, UsageError
from distql.training.hosts import available_cpus

#: Under `uv run`, Ray would upload the current folder and build a second environment.
_ALWAYS = {"RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0", "RAY_USAGE_STATS_ENABLED": "0"}
_GIVING_UP_SOON = {"RAY_NUM_REDIS_GET_RETRIES": "2"}
_PATIENCE_SECONDS = 5.0
_LONGEST_TEMPORARY_ROOT = 28  # Ray's socket paths must fit in 103 bytes


@contextmanager
def _environment(changes: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in changes}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def _attribute(owner: Any, name: str, value: Any) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


def is_running() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


@contextmanager
def private_ray() -> Iterator[None]:
    """It listens on loopback only, wants a token that nobody else has, and contacts nothing.

    Ray has no switch for its cloud metadata look-ups, but skips them if the home folder holds
    a cluster config. So its processes start with a private home, and actors restore the real one.
    """
    with ExitStack() as stack:
        root = tempfile.gettempdir()
        root = root if len(root) + len("/distql-12345678") <= _LONGEST_TEMPORARY_ROOT else "/tmp"
        home = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="distql-", dir=root, ignore_cleanup_errors=True)
        )
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
        stack.enter_context(_environment(_ALWAYS))
        import ray
        from ray._private import ray_constants

        tokens = ray._raylet.AuthenticationTokenLoader.instance()
        stack.callback(tokens.reset_cache)
        secured = {
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, selects loopback anywhere
        }
        stack.enter_context(_environment(secured))
        stack.enter_context(_attribute(ray_constants, "ENABLE_RAY_CLUSTER", False))
        tokens.reset_cache()
        stack.callback(ray.shutdown)
        with _environment({"PYTHONUSERBASE": site.getuserbase(), "HOME": home}):
            ray.init(
                address="local",
                num_cpus=available_cpus(),
                num_gpus=0,
                include_dashboard=False,
                logging_level=logging.ERROR,
                _temp_dir=home,
            )
        yield


@contextmanager
def joined_ray(address: str) -> Iterator[None]:
    _wait_until_listening(address)
    with _environment(_ALWAYS | _GIVING_UP_SOON):
        import ray

        try:
            try:
                ray.init(address=address, logging_level=logging.ERROR)
            except Exception as error:
                raise _cannot_join(address, _explain(error)) from None
            yield
        finally:
            ray.shutdown()


def _cannot_join(address: str, reason: str) -> DistqlError:
    return DistqlError(f"cannot join the Ray cluster at {address}: {reason}")


def _wait_until_listening(address: str) -> None:
    """Ray itself would keep trying for many minutes."""
    if address == "auto":
        return
    try:
        target = urlsplit(address if "://" in address else f"//{address}")
        host, port = target.hostname, target.port
    except ValueError:
        host = port = None
    if not (host and port) or target.scheme not in ("", "ray"):
        raise UsageError(f"expected Ray's address as HOST:PORT, such as head:6379, not {address}")
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            socket.create_connection((host, port), timeout=_PATIENCE_SECONDS).close()
            return
        except OSError as error:
            if time.monotonic() > deadline:
                raise _cannot_join(
                    address, f"nothing answers ({error.strerror or error})"
                ) from None
            time.sleep(0.5)


def _explain(error: Exception) -> str:
    text = " ".join(str(error).split())
    if re.search("token|authenticat", text, re.IGNORECASE):
        return "it refused this token; set RAY_AUTH_MODE and RAY_AUTH_TOKEN as on the cluster"
    return text[:400]
