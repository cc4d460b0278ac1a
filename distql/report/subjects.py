"""What a report can be about: a run, a study, or several runs, loaded or in their folders."""

import os
from pathlib import Path
from typing import Any

from distql import api
from distql.errors import UsageError
from distql.run import Run
from distql.storage.folder import Folder, Location

RunLike = Run | Location


def open_subject(subject: Any) -> Any:
    """A run or a study."""
    return api.load(subject) if isinstance(subject, str | os.PathLike) else subject


def open_run(subject: RunLike) -> Run:
    run = open_subject(subject)
    if not isinstance(run, Run):
        if not hasattr(run, "folder"):
            raise UsageError(f"expected a run with a folder of its own, got {run!r:.80}")
        raise UsageError(f"{run.folder} is a {run.summary['kind']}, and this needs a single run")
    return run


def file_at(location: Location) -> tuple[Folder, str]:
    """The folder and the name of a file to write, which may be given as a URI."""
    path, mark, options = os.fspath(location).partition("?")
    if "://" not in path:
        path, mark, options = os.fspath(location), "", ""
    parent, name = os.path.split(path)
    if not name or Path(path).is_dir():
        raise UsageError(f"{Folder(location)} is a folder; name a file")
    return Folder((parent or ".") + mark + options), name
