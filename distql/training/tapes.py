"""Tapes: the buffers that the loop records into, and what a checkpoint keeps of them."""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from distql.learning import recorder
from distql.learning.loop import Recorder
from distql.learning.recorder import RowRecorder, Transitions, arrays_of, select
from distql.learning.store import UNLIMITED
from distql.storage.archives import Arrays
from distql.storage.folder import Folder
from distql.storage.trajectories.shards import BATCH_ROWS, Shard
from distql.training.recording import Parcel, ShardWriter, Subject

_MOST_BATCH_BYTES = 8 << 20
_SHARD_BYTES = 16 << 20
#: Many workers may share one process, so beyond this many, each holds less in memory.
_WORKERS_AT_FULL_SIZE = 8
_MOST_SHRINKING = 8


class Tape:
    """The Python side of a recorder. This one records nothing."""

    def recorder(self) -> Recorder:
        """The part to give the loop. Asked for before every call."""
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


class ShardTape(Tape):
    """The loop fills one buffer while a thread compresses the other.

    The last step's rows stay in the buffer, because the episode may yet be cut off there.
    """

    def __init__(self, subject: Subject, worker: int, folder: Folder | None) -> None:
        task, interface = subject.task, subject.task.interface
        shrinking = min(max(subject.workers // _WORKERS_AT_FULL_SIZE, 1), _MOST_SHRINKING)
        row = arrays_of(recorder.allocate_transitions(interface, 1))
        fitting = _MOST_BATCH_BYTES // sum(array.nbytes for array in row.values())
        self._agents = len(interface.agents)
        self._capacity = max(min(BATCH_ROWS, fitting) // shrinking, 8 * self._agents)
        self._spare = recorder.allocate_transitions(interface, self._capacity)
        self._recorder = RowRecorder(
            recorder.allocate_transitions(interface, self._capacity),
            recorder.allocate_cursor(),
            recorder.allocate_totals(),
            worker,
            subject.workers,
            subject.options.every,
            task.team_share,
        )
        self._cursor = self._recorder.cursor.view(np.ndarray)[0]
        self._writer = ShardWriter(subject, worker, folder, _SHARD_BYTES // shrinking)
        self._thread = ThreadPoolExecutor(1, "distql-tape")
        self._writing: Future | None = None

    def recorder(self) -> Recorder:
        return self._recorder

    def make_room(self) -> int:
        if self._room() < self._capacity // 8:
            self._write_all_but(self._last_step())
        return self._room() // self._agents

    def cut_episode(self) -> None:
        _truncate(self._last_step())

    def seal(self) -> list[Shard]:
        """An open episode's last step goes into a provisional shard, as if it were cut off."""
        last, writer = self._last_step(), self._writer
        is_open = not np.all(last.terminated | last.truncated)
        self._write_all_but(last if is_open else select(last, slice(0)))
        self._wait()
        writer.finish()
        if is_open:
            copy = select(last, np.arange(len(last.t)))
            _truncate(copy)
            writer.add(copy)
            writer.finish(provisional=True)
        written, writer.written = writer.written, []
        if written:
            totals = self._recorder.totals.copy()
            recorder.count_return(totals[0])
            written[-1]["totals"] = {name: totals[name].item() for name in totals.dtype.names or ()}
        return written

    def take_parcels(self) -> list[Parcel]:
        parcels = self._writer.parcels
        return [parcels.pop(0) for _ in range(len(parcels))]  # the thread may be adding one

    def state(self) -> Arrays:
        counts = {
            "totals": self._recorder.totals,
            "keeping": self._cursor["keeping"],
            "rows_written": self._writer.rows_written,
        }
        return {name: np.array(v) for name, v in (arrays_of(self._last_step()) | counts).items()}

    def restore(self, state: Arrays) -> None:
        self._begin_with(Transitions(*(state[name] for name in Transitions._fields)))
        self._recorder.totals[...] = state["totals"]
        self._cursor["keeping"] = state["keeping"]
        self._writer.rows_written = int(state["rows_written"])

    def close(self) -> None:
        self._thread.shutdown()

    def _room(self) -> int:
        return self._capacity - int(self._cursor["end"])

    def _last_step(self) -> Transitions:
        return select(self._recorder.rows, slice(self._cursor["last_step"], self._cursor["end"]))

    def _write_all_but(self, held: Transitions) -> None:
        self._wait()
        full = select(self._recorder.rows, slice(int(self._cursor["end"]) - len(held.t)))
        self._recorder, self._spare = self._recorder._replace(rows=self._spare), self._recorder.rows
        self._begin_with(held)
        self._writing = self._thread.submit(self._writer.add, full)

    def _begin_with(self, held: Transitions) -> None:
        for name, array in arrays_of(held).items():
            getattr(self._recorder.rows, name)[: len(array)] = array
        self._cursor["last_step"], self._cursor["end"] = 0, len(held.t)

    def _wait(self) -> None:
        """Raises what the thread raised."""
        if self._writing:
            self._writing.result()


def _truncate(rows: Transitions) -> None:
    rows.truncated[~rows.terminated] = True
