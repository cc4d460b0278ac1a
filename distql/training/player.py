"""One environment and one team in the compiled loop, run in short slices."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from distql import references
from distql.compiled import Part
from distql.compiled.parts import walk
from distql.encoders.own import OwnEncoder
from distql.envs.bridge import BadOutput, Bridge
from distql.envs.central import Central
from distql.envs.frame import Frame
from distql.envs.masks import NO_LEGAL_ACTION
from distql.envs.task import Task
from distql.errors import DistqlError, EnvironmentFailure
from distql.learning.loop import Halt, play
from distql.learning.store import UNLIMITED, Store
from distql.learning.tally import RETURN, Tally
from distql.learning.team import Team
from distql.storage.archives import Arrays
from distql.training.recording import Parcel
from distql.training.tapes import Tape

#: An actor with a long job answers this often, so that the driver can show progress and stop.
ANSWER_SECONDS = 0.25
_SLICE_SECONDS = 0.05
_FIRST_COMPILED_SLICE = 50_000


class Status(NamedTuple):
    done: bool
    steps: int
    episodes: int
    in_episode: bool
    return_sum: float
    seconds: float  # spent on this call
    parcels: list[Parcel]


class Player:
    def __init__(
        self,
        task: Task,
        *,
        compiled: bool,
        central: bool,
        env_seed: int,
        make_team: Callable[[Frame], Team],
        store: Store,
        tally: Tally,
        time_limit: int | None,
        tape: Tape | None = None,
        loop: Callable[..., int] | None = None,
    ) -> None:
        """`compiled` asks for the task's compiled form, if it has one.

        `loop` is that of another player with just such parts, which saves looking it up.
        """
        self._task, self.store, self.tally, self.tape = task, store, tally, tape or Tape()
        self._bridge: Bridge | None = None
        if compiled and task.compiled:
            self._env = task.compiled(task.interface.frame())
        else:
            self._bridge = task.bridge(None, task.interface, env_seed)
            self._env = self._bridge.environment()
        if central and self._env.native() is self._env.frame:  # a replay is central already
            self._env = Central.around(self._env, task.interface, task.team_share)
        self.team = make_team(self._env.frame)
        self._time_limit = time_limit or UNLIMITED
        self._slice = 1 if self._bridge else _FIRST_COMPILED_SLICE
        self.loop: Callable[..., int] = loop or play.compiled_for(
            *self._parts(), self._time_limit, 0, 0
        )

    @property
    def steps(self) -> int:
        return int(self.team.clock.steps())

    @property
    def episodes(self) -> int:
        return int(self.team.clock.episodes())

    @property
    def in_episode(self) -> bool:
        return bool(self.tally.episode.view(np.ndarray)["is_open"][0])

    def slices(self, last_step: int, last_episode: int) -> Iterator[None]:
        """Play until either count is reached, yielding about every 50 ms."""
        if self._bridge and self._bridge.env is None:
            self._bridge.env = self._task.make()
        while self.steps < last_step and (self.episodes < last_episode or self.in_episode):
            steps = min(last_step - self.steps, self._slice, self._make_room())
            started = time.perf_counter()
            try:
                halt = self.loop(*self._parts(), self._time_limit, steps, last_episode)
            except (IndexError, ValueError, AssertionError, ArithmeticError) as error:
                problem = f"at step {self.steps + 1:,}, your compiled code raised {error!r}"
                raise BadOutput(problem) from error
            if halt != Halt.DONE:
                raise self._failure(Halt(halt))
            in_time = steps * _SLICE_SECONDS / max(time.perf_counter() - started, 1e-9)
            self._slice = max(min(int(in_time), 8 * self._slice), 1)
            yield

    def status(self, done: bool, started: float) -> Status:
        """At the end of a call that began at this `time.perf_counter()`."""
        returns = float(self.tally.curve[:, RETURN].sum())
        counts = self.steps, self.episodes, self.in_episode
        seconds = time.perf_counter() - started
        return Status(done, *counts, returns, seconds, self.tape.take_parcels())

    def cut_episode(self) -> None:
        """End the open episode where it stands. It counts as one, but not in the curves."""
        if self.in_episode:
            self.tape.cut_episode()
            self.tally.episode[0].is_open = False
            self.team.clock.count_episode()

    def state(self) -> Arrays:
        state = {f"tape.{key}": array for key, array in self.tape.state().items()}
        for key, array, holds_rows in self._carried():
            state[key] = array.copy()
            if holds_rows:
                state[f"{key}.keys"] = self.store.keys_of(array[array >= 0])
        return state

    def results(self) -> Arrays:
        """The part of `state` that curves and summaries are made from."""
        return {f"tally.{name}": getattr(self.tally, name) for name in self.tally.carried}

    def restore(self, state: Arrays) -> None:
        """A Python environment cannot be put back, so its open episode ends there."""
        for key, array, holds_rows in self._carried():
            array[...] = state[key]
            if holds_rows:
                array[array >= 0] = self.store.rows_for(state[f"{key}.keys"])
        self.tape.restore({key[5:]: state[key] for key in state if key.startswith("tape.")})
        if self._bridge:
            self.cut_episode()

    def close(self) -> None:
        self.tape.close()
        if self._bridge:
            self._bridge.close()
            self._bridge.env = None

    def _parts(self) -> tuple:
        return self._env, self.team, self.tape.recorder(), self.tally

    def _carried(self) -> Iterator[tuple[str, np.ndarray, bool]]:
        roots: dict[str, Part] = {"env.": self._env, "team.": self.team, "tally.": self.tally}
        for prefix, root in roots.items():
            for path, part in walk(root, prefix):
                for name in part.carried:
                    yield path + name, getattr(part, name), name in part.carried_rows

    def _make_room(self) -> int:
        team, room = self.team, self.tape.make_room()
        if team.table.frozen:
            return room
        # A step that starts an episode meets two states.
        per_step = 2 * team.frame.agents * team.table.encoder.tilings()
        room = min(room, self.store.make_room(per_step, team.rule.remembered_rows()))
        if (table := self.store.refreshed(team.table)) is not team.table:
            self.team = team._replace(table=table)
        return room

    def _failure(self, halt: Halt) -> BaseException:
        frame = self._env.native()
        when = f"at step {self.steps + 1:,} (step {self.tally.episode[0].t + 1:,} of its episode)"
        if halt == Halt.BAD_REWARD:
            return BadOutput(f"{when}, the environment gave the reward {frame.reward.squeeze()}")
        seen = np.array2string(frame.obs.squeeze(), threshold=40)
        if halt == Halt.BAD_POTENTIAL:
            return BadOutput(f"{when}, `shaping.potential` raised or was not finite near {seen}")
        if halt == Halt.BAD_OBSERVATION:
            problem = f"is NaN or outside {self._task.interface.observation_spaces[0]}"
            if isinstance(self.team.table.encoder, OwnEncoder):
                problem = "is NaN, or your encoder gave it a state outside 0 to `states` - 1"
            elif self._task.interface.whole_floats:
                problem += ", or not whole like the first ones (set `encoder`)"
            return BadOutput(f"{when}, the observation {seen} {problem}")
        error = self._bridge.error if self._bridge else BadOutput(NO_LEGAL_ACTION)
        if isinstance(error, DistqlError):
            return type(error)(f"{when}, {error}")
        if isinstance(error, Exception | SystemExit):
            trace = references.user_traceback(error)
            return EnvironmentFailure(f"{when}, the environment raised\n{trace}")
        return error or KeyboardInterrupt()  # only a signal can cut a callback's own handling short
