"""A worker: one environment and a local table. A plain class, which a host may put on Ray."""

import time
from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np

from distql.compiled.random import Purpose, derive_seeds
from distql.learning import tally
from distql.learning.planning.scouting import RoundSteps, Scout
from distql.learning.policy import Policy
from distql.learning.store import Changes, Rows, Store
from distql.storage.archives import Arrays
from distql.storage.folder import Folder
from distql.storage.trajectories.shards import Shard
from distql.training.experiment import Experiment
from distql.training.player import ANSWER_SECONDS, Player, Status
from distql.training.recording import Parcel, Subject
from distql.training.tapes import ShardTape, Tape
from distql.training.trials import Trial, play_trial

CURVE_BINS = 100
_MOST_ROWS_IN_A_FREE_ROUND = 100_000


class Order(NamedTuple):
    """One round. Its limits are on the worker's own counts since the run began."""

    last_step: int
    last_episode: int
    run_steps: int
    run_episodes: int
    may_end_early: bool  # at the worker's first answer, wherever it has got to


class Push(NamedTuple):
    changes: Changes
    transitions: RoundSteps | None = None  # when the server plans


class Sealed(NamedTuple):
    state: Arrays
    shards: list[Shard]
    episodes: int
    parcels: list[Parcel]


class Worker:
    def __init__(
        self,
        experiment: Experiment,
        number: int,
        folder: Folder | None,
        table: Rows | None = None,
        saved: Arrays | None = None,
    ) -> None:
        """`folder` is the run's, if this worker can reach it."""
        self._experiment = experiment
        task, train = experiment.trained_on, experiment.config.train
        # After a restart, a Python environment must not replay the episodes that it began with.
        restart = int(saved["steps"]) if saved else 0
        env_seed, team_seed = derive_seeds(experiment.config.seed, Purpose.TRAIN, number, restart)
        store = Store(experiment.layout, table, weighs=not experiment.is_lone)
        counts, by_episodes = task.interface.action_counts, train.unit == "episodes"
        tape = Tape()
        if experiment.config.record:
            subject = Subject.of_training(experiment.task, experiment.config)
            tape = ShardTape(subject, number, folder)
        self._player = Player(
            task,
            compiled=True,
            central=experiment.central,
            env_seed=env_seed,
            make_team=lambda frame: experiment.new_team(frame, team_seed, store),
            store=store,
            tally=tally.Tally.create(
                counts, task.team_share, CURVE_BINS, train.budget, by_episodes
            ),
            time_limit=task.time_limit,
            tape=tape,
            loop=experiment.loop,
        )
        experiment.loop = self._player.loop
        if saved:
            self._player.restore(saved)
            self._player.tally.stretch(train.budget / int(saved["budget"]))
        self._job: Generator[None, None, Any] | None = None

    def ready(self) -> bool:
        """Answers once the worker is built, with whether it has an episode open."""
        return self._player.in_episode

    def train(self, order: Order, update: Rows | None) -> tuple[Status, Push | None]:
        """Take in the rows that the server changed, and play a round. See `proceed`."""
        self._job = self._round(order, update)
        return self.proceed()

    def evaluate(self, policy: Policy, trial: Trial) -> tuple[Status, Any]:
        self._job = play_trial(self._experiment.task, policy, trial)
        return self.proceed()

    def proceed(self) -> tuple[Status, Any]:
        """Work on the last job for a short while. Its result comes with a status that is done."""
        assert self._job
        started, result, done = time.perf_counter(), None, False
        try:
            while time.perf_counter() - started < ANSWER_SECONDS:
                next(self._job)
        except StopIteration as finished:
            result, done = finished.value, True
        return self._player.status(done, started), result

    def seal(self, final: bool, resumable: bool) -> Sealed:
        """This worker's part of a checkpoint, or just its results. Call it between rounds."""
        player = self._player
        if final:
            player.cut_episode()
        shards = player.tape.seal()
        budget = self._experiment.config.train.budget
        state = player.state() if resumable else player.results()
        state |= {"steps": np.array(player.steps), "budget": np.array(budget)}
        return Sealed(state, shards, player.episodes, player.tape.take_parcels())

    def drop_table(self) -> None:
        """Training is over, and evaluation needs the memory."""
        player = self._player
        player.store.clear()
        player.team = player.team._replace(table=player.store.refreshed(player.team.table))

    def close(self) -> None:
        if self._job:
            self._job.close()
        self._player.close()

    def _round(self, order: Order, update: Rows | None) -> Generator[None, None, Push]:
        player, store = self._player, self._player.store
        due = time.perf_counter() + 0.8 * ANSWER_SECONDS
        if update:
            store.write(update)
        player.team.clock.synchronise(order.run_steps, order.run_episodes)
        rule, last_step = player.team.rule, order.last_step
        if isinstance(rule, Scout):
            last_step = min(last_step, player.steps + len(rule.log))
        for _ in player.slices(last_step, order.last_episode):
            is_large = store.journal.size[0] > _MOST_ROWS_IN_A_FREE_ROUND
            if order.may_end_early and (is_large or time.perf_counter() > due):
                break
            yield
        return self._push()

    def _push(self) -> Push:
        rule, store = self._player.team.rule, self._player.store
        transitions = rule.take_transitions(store) if isinstance(rule, Scout) else None
        return Push(store.take_changes(), transitions)
