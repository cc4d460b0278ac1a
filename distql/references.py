"""Users' own code, named as `package.module:Name` or `file.py:Name`."""

import hashlib
import importlib
import importlib.util
import sys
import traceback
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from distql.errors import ConfigError, EnvironmentFailure, suggestion

#: The files that this process has loaded, in order.
loaded_files: dict[Path, None] = {}
#: Where a folder of the driver's is on this node, if this node got a copy.
copies: dict[Path, Path] = {}


def is_yaml_file(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml"))


def made_absolute(reference: str, base: Path) -> str:
    file, colon, name = reference.rpartition(":")
    if is_yaml_file(reference):
        file, colon, name = reference, "", ""
    elif not file.endswith(".py"):
        return reference
    return f"{(base / Path(file).expanduser()).resolve()}{colon}{name}"


def name_of(target: Any) -> str:
    """The reference that names a class or function."""
    if isinstance(target, str):
        return target
    return f"{target.__module__}:{getattr(target, '__qualname__', type(target).__name__)}"


def user_traceback(error: BaseException) -> str:
    """The traceback without distql's own frames."""
    report = traceback.TracebackException.from_exception(error)
    own = (str(Path(__file__).parent), "<frozen importlib")
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(own)]
    return "".join(report.format()).rstrip()


def _import_file(path: Path) -> ModuleType:
    named, path = path, copies.get(path.parent, path.parent) / path.name
    source = path.read_bytes()
    # Named by content, so that neither an edit nor a namesake gets a stale module.
    name = f"{path.stem}_{hashlib.sha256(source).hexdigest()[:12]}"
    if name not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.insert(0, str(path.parent))
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    loaded_files[named] = None
    return sys.modules[name]


def import_module(place: str, key: str) -> ModuleType:
    """A module or a .py file. `key` is the setting to blame if there is none."""
    try:
        return (
            _import_file(Path(place)) if place.endswith(".py") else importlib.import_module(place)
        )
    except Exception as error:
        if isinstance(error, FileNotFoundError) and error.filename == place:
            raise ConfigError(key, f"there is no file {place}") from None
        if isinstance(error, ModuleNotFoundError) and f"{place}.".startswith(f"{error.name}."):
            raise ConfigError(key, f"there is no module named {error.name}") from None
        raise EnvironmentFailure(f"importing {place} failed\n{user_traceback(error)}") from error


def load(reference: Any, key: str) -> Any:
    """What a reference names. Anything but text is already that."""
    if not isinstance(reference, str):
        return reference
    place, _, name = reference.rpartition(":")
    if not place or not name:
        raise ConfigError(key, f"expected file.py:Name or package.module:Name, got {reference!r}")
    module = import_module(place, key)
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        raise ConfigError(key, f"{place} has no {name}{suggestion(name, dir(module))}") from None
