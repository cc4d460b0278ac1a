"""Users' own code, named as `package.module:Name` or `file.py:Name`."""

import hashlib
import importlib
import importlib.util
import sys
import tempfile
import traceback
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from distql.errors import ConfigError, EnvironmentFailure, UsageError, suggestion

_MOST_BYTES_SENT = 50_000_000

_loaded_files: dict[Path, None] = {}
#: Where a folder of the driver's is on this node, if this node got a copy.
_copies: dict[Path, Path] = {}


def made_absolute(reference: str, base: Path) -> str:
    file, colon, name = reference.rpartition(":")
    if reference.endswith((".yaml", ".yml")):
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
    named, path = path, _copies.get(path.parent, path.parent) / path.name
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
    _loaded_files[named] = None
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


def _python_files(folder: Path) -> list[Path]:
    """The modules in a folder, the packages there, and anything else imported from there."""
    packages = [init.parent for init in folder.glob("*/__init__.py")]
    found = {*folder.glob("*.py"), *(file for p in packages for file in p.rglob("*.py"))}
    for name, module in list(sys.modules.items()):
        expected = folder.joinpath(*name.split(".")).with_suffix(".py") if name.strip(".") else None
        if expected and vars(module).get("__file__") == str(expected):
            found.add(expected)
    return sorted(found)


@dataclass(frozen=True)
class UserCode:
    """What another process needs in order to load the user's files that this one has."""

    files: list[Path]
    sources: dict[Path, dict[Path, bytes]]  # by folder, then by path inside it

    @classmethod
    def gather(cls, with_files: bool) -> "UserCode":
        files = [file for file in _loaded_files if file.exists()]
        folders = {file.parent: _python_files(file.parent) for file in files if with_files}
        for folder, paths in folders.items():
            if sum(path.stat().st_size for path in paths) > _MOST_BYTES_SENT:
                raise UsageError(f"{folder} has too much Python code to send to the workers")
        sources = {
            folder: {path.relative_to(folder): path.read_bytes() for path in paths}
            for folder, paths in folders.items()
        }
        return cls(files, sources)

    def install(self, scratch: Path) -> None:
        """A folder that this node already has, unchanged, is used in place, data files and all."""
        for folder, contents in self.sources.items():
            if all(_holds(folder / path, content) for path, content in contents.items()):
                continue
            copy = _copies[folder] = Path(tempfile.mkdtemp(dir=scratch))
            for path, content in contents.items():
                (copy / path).parent.mkdir(parents=True, exist_ok=True)
                (copy / path).write_bytes(content)
        for file in self.files:
            import_module(str(file), "env.id")


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content
