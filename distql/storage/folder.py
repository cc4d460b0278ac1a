"""A folder on any file system that `pyarrow.fs` knows. Files appear whole or not at all."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from pyarrow import ArrowException, fs

from distql.errors import DistqlError, UsageError
from distql.formatting import without_credentials

Location = str | os.PathLike[str]
#: Ends the name of a file that is still being written.
PARTIAL = ".partial"


class Folder:
    def __init__(self, location: Location) -> None:
        self.location = os.fspath(location)
        if "://" in self.location:
            try:
                self.filesystem, root = fs.FileSystem.from_uri(self.location)
            except (OSError, ArrowException) as error:
                raise UsageError(
                    f"{self}: {str(error).replace(self.location, str(self))}"
                ) from None
            self.root = root.rstrip("/")
        else:
            self.filesystem = fs.LocalFileSystem()
            self.root = Path(self.location).expanduser().absolute().as_posix()

    def __str__(self) -> str:
        return without_credentials(self.location)

    @property
    def is_local(self) -> bool:
        return isinstance(self.filesystem, fs.LocalFileSystem)

    def path(self, name: str) -> str:
        """As `filesystem` takes it."""
        return f"{self.root}/{name}" if name else self.root

    def show(self, name: str) -> str:
        return f"{str(self).partition('?')[0].rstrip('/')}/{name}"

    @contextmanager
    def _explaining(self, verb: str, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else error
            raise DistqlError(f"cannot {verb} {self.show(name)}: {cause}") from None

    def exists(self, name: str = "") -> bool:
        with self._explaining("reach", name):
            return self.filesystem.get_file_info(self.path(name)).type != fs.FileType.NotFound

    def names(self, inside: str = "") -> list[str]:
        with self._explaining("list", inside):
            selector = fs.FileSelector(self.path(inside), allow_not_found=True)
            return sorted(info.base_name for info in self.filesystem.get_file_info(selector))

    @contextmanager
    def reading(self, name: str) -> Iterator[BinaryIO]:
        with self._explaining("read", name):
            file = self.filesystem.open_input_file(self.path(name))
        with file:
            yield file

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        """The file gets its name once it is whole and on disk."""
        final = Path(self.path(name))
        draft = final.with_name(f".{final.name}.{uuid.uuid4().hex[:8]}{PARTIAL}")
        with self._explaining("write", name):
            try:
                with self._open_for_writing(draft) as file:
                    yield file
                self.filesystem.move(draft.as_posix(), final.as_posix())
            except BaseException:
                with suppress(OSError):
                    self.filesystem.delete_file(draft.as_posix())
                raise

    @contextmanager
    def _open_for_writing(self, path: Path) -> Iterator[BinaryIO]:
        if not self.is_local:
            with self.filesystem.open_output_stream(path.as_posix(), compression=None) as stream:
                yield stream
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())

    def read(self, name: str) -> bytes:
        with self.reading(name) as file:
            return file.read()

    def write(self, name: str, content: Any) -> None:
        with self.writing(name) as file:
            file.write(content.encode() if isinstance(content, str) else content)

    def read_json(self, name: str) -> Any:
        try:
            return json.loads(self.read(name))
        except ValueError as error:
            raise DistqlError(f"{self.show(name)} is damaged: {error}") from None

    def write_json(self, name: str, data: Any) -> None:
        self.write(name, json.dumps(data, indent=2, ensure_ascii=False) + "\n")

    def delete(self, name: str) -> None:
        with self._explaining("delete", name), suppress(FileNotFoundError):
            self.filesystem.delete_file(self.path(name))

    def remove_partial_files(self, *subfolders: str) -> None:
        """What unfinished writes left there. This folder itself is named by an empty text."""
        for inside in subfolders:
            for name in self.names(inside):
                if name.endswith(PARTIAL):
                    self.delete(f"{inside}/{name}".lstrip("/"))

    def is_empty(self) -> bool:
        """Of anything but distql's own lock and unfinished writes."""
        return all(name == ".lock" or name.endswith(PARTIAL) for name in self.names())

    def require_empty(self, hint: str = "") -> None:
        if self.is_local and Path(self.root).is_file():
            raise UsageError(f"{self} is a file, not a folder")
        if not self.is_empty():
            raise UsageError(f"{self} is not empty, and is never overwritten{hint}")
