"""Sending the user's Python files to the processes that need them."""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from distql.errors import UsageError
from distql.references import copies, import_module, loaded_files

_MOST_BYTES_SENT = 50_000_000


def imported_from(folder: Path) -> list[Path]:
    """The files of the modules that this process has imported from a folder."""
    found = []
    for name, module in list(sys.modules.items()):
        stem = str(folder.joinpath(*name.split(".")))
        if (file := vars(module).get("__file__")) in (f"{stem}.py", f"{stem}/__init__.py"):
            found.append(Path(file))
    return found


def _python_files(folder: Path) -> list[Path]:
    """The modules in a folder, the packages there, and anything else imported from there."""
    packages = [init.parent for init in folder.glob("*/__init__.py")]
    inside = (file for package in packages for file in package.rglob("*.py"))
    return sorted({*folder.glob("*.py"), *inside, *imported_from(folder)})


@dataclass(frozen=True)
class UserCode:
    """What another process needs in order to load the user's files that this one has."""

    files: list[Path]
    sources: dict[Path, dict[Path, bytes]]  # by folder, then by path inside it

    @classmethod
    def gather(cls, with_files: bool) -> "UserCode":
        files = [file for file in loaded_files if file.exists()]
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
            copy = copies[folder] = Path(tempfile.mkdtemp(dir=scratch))
            for path, content in contents.items():
                (copy / path).parent.mkdir(parents=True, exist_ok=True)
                (copy / path).write_bytes(content)
        for file in self.files:
            import_module(str(file), "env.id")


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content
