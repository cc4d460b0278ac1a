"""Where and how a run or a study is carried out, apart from what its config says."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from distql.compiled import on_compile
from distql.storage.folder import Location
from distql.storage.lock import exclusive
from distql.storage.run_folder import RunFolder
from distql.training.hosts import Host, open_host
from distql.training.watcher import Watcher


def _lasting(place: Location) -> Location:
    """A Ray job runs in a copy of its folder that Ray deletes, so results go to the home folder."""
    is_temporary = "runtime_resources/working_dir_files" in Path.cwd().as_posix()
    return (
        Path.home() / Path(place).expanduser()
        if is_temporary and "://" not in str(place)
        else place
    )


@dataclass(frozen=True)
class Launch:
    out: Location | None = None
    address: str | None = None
    use_ray: bool = True
    watcher: Watcher = field(default_factory=Watcher)

    def __post_init__(self) -> None:
        if self.out is not None:
            object.__setattr__(self, "out", _lasting(self.out))

    def check_out_is_free(self) -> None:
        if self.out is not None:
            RunFolder(self.out).require_empty("; choose another, or go on with --resume")

    def explain_python_path(self, reason: str) -> None:
        if reason:
            self.watcher.tell(f"Calling the environment's own step, because {reason}.")

    @contextmanager
    def announcing_compilation(self) -> Iterator[None]:
        with on_compile(lambda: self.watcher.stage("compiling, which later runs will not need")):
            yield

    @contextmanager
    def host(self, parallel: bool) -> Iterator[Host]:
        with open_host(parallel, self.address, self.use_ray, self.watcher) as host:
            yield host

    @contextmanager
    def new_folder(self, name: str) -> Iterator[RunFolder]:
        """Empty, and held against other processes."""
        folder = (
            RunFolder.fresh(_lasting("runs"), name) if self.out is None else RunFolder(self.out)
        )
        with exclusive(folder):
            folder.require_empty()
            yield folder
