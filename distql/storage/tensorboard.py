"""Learning curves as TensorBoard event files, under `tensorboard/` in a run's folder.

Each checkpoint adds one file with the rows that are new. No file is ever appended to, so this
works on object stores, and the names alone say where a resumed run must go on.
"""

import re
import tempfile
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from distql.errors import ConfigError
from distql.storage.folder import Folder

EVENTS = "tensorboard"
_EVENT_FILE = re.compile(r"events\.out\.tfevents\.(\d+)")


def require_installed() -> None:
    if find_spec("tensorboardX") is None:
        raise ConfigError("tensorboard", "needs an extra: pip install 'distql[tensorboard]'")


def add_events(folder: Folder, metrics: Mapping[str, np.ndarray], final: bool) -> None:
    """Until the run ends its last row is still filling, so that one waits."""
    from tensorboardX import SummaryWriter

    files = filter(None, map(_EVENT_FILE.fullmatch, folder.names(EVENTS)))
    written = max((int(match[1]) for match in files), default=0)
    steps = metrics["steps"] if final else metrics["steps"][:-1]
    new = np.flatnonzero(steps > written)
    if not len(new):
        return
    with tempfile.TemporaryDirectory() as scratch:
        with SummaryWriter(scratch) as writer:
            for row in new:
                for name, column in metrics.items():
                    if name != "steps" and np.isfinite(column[row]):
                        tag = name if "/" in name else f"train/{name}"
                        writer.add_scalar(tag, float(column[row]), int(steps[row]))
        events = next(Path(scratch).iterdir()).read_bytes()
    # TensorBoard reads files in the order of their names.
    folder.write(f"{EVENTS}/events.out.tfevents.{steps[-1]:016d}", events)
