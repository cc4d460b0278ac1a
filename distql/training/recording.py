"""Writing the steps that a worker takes as trajectory shards."""

from typing import TYPE_CHECKING, Any, NamedTuple

from distql.envs.frame import Frame
from distql.learning.loop import Recorder
from distql.learning.store import UNLIMITED
from distql.storage.archives import Arrays
from distql.storage.folder import Folder

if TYPE_CHECKING:
    from distql.training.experiment import Experiment

#: What a checkpoint lists about a shard. `name` is its path in the folder. A `provisional` one
#: holds only rows that the worker will write again if the run goes on.
Shard = dict[str, Any]


class Parcel(NamedTuple):
    """A whole file for the driver to write, from a worker that cannot reach the folder."""

    name: str
    content: bytes


class Tape:
    """The Python side of a recorder. This one records nothing."""

    def recorder(self, frame: Frame) -> Recorder:
        """The part to give the loop, whose native frame this is. Asked for before every call."""
        return Recorder()

    def make_room(self) -> int:
        """Write out what is buffered if need be, and say how many more steps fit."""
        return UNLIMITED

    def cut_episode(self) -> None:
        """The open episode will not go on, so its last step becomes truncated."""

    def seal(self) -> list[Shard]:
        """Get every step so far into whole shards, and list those written since the last call."""
        return []

    def take_parcels(self) -> list[Parcel]:
        return []

    def state(self) -> Arrays:
        """What `restore` needs to go on from the last `seal`."""
        return {}

    def restore(self, state: Arrays) -> None:
        pass

    def close(self) -> None:
        """Drop whatever is not sealed."""


def open_tape(experiment: "Experiment", worker: int, folder: Folder | None) -> Tape:
    """With no folder, shards become parcels."""
    return Tape()


def publish(folder: Folder, experiment: "Experiment", shards: list[Shard]) -> None:
    """Make the folder's dataset exactly these shards: describe them, and delete any others.

    No worker is writing while this runs.
    """
