"""The new file or folder that an export goes into."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from distql.errors import DistqlError, UsageError
from distql.storage.folder import Folder, Location


class NewFile(Folder):
    """Its own location is the one file that it writes."""

    def __init__(self, location: Location) -> None:
        super().__init__(location)
        if self.exists():
            raise UsageError(f"{self} exists, and is never overwritten")

    def show(self, name: str) -> str:
        return str(self)

    @contextmanager
    def created(self) -> Iterator[BinaryIO]:
        with self.writing("") as file:
            yield file


@contextmanager
def new_folder(location: Location, owned: str) -> Iterator[Folder]:
    """The export writes into the subfolder `owned`, which is removed if it fails."""
    folder = Folder(location)
    folder.require_empty()
    try:
        yield folder
    except BaseException as error:
        with suppress(OSError):
            folder.filesystem.delete_dir(folder.path(owned))
        if isinstance(error, OSError):
            raise DistqlError(f"cannot write {folder}: {error.strerror or error}") from None
        raise
