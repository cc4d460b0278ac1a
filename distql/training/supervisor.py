"""A whole run: rounds, evaluations and checkpoints, and going back to the last one on failure."""

import math
from contextlib import closing, suppress
from typing import Any, NamedTuple, NoReturn

from distql.arrays import Floats
from distql.errors import DistqlError, EnvironmentFailure, Interrupted, ProcessLost
from distql.learning import tally
from distql.learning.policy import Policy
from distql.learning.store import UNLIMITED
from distql.storage import run_folder
from distql.storage.archives import Checkpoint
from distql.storage.run_folder import RunFolder
from distql.training import monitor, results
from distql.training.async_driver import AsynchronousDriver
from distql.training.driver import Driver
from distql.training.evaluation import DEFAULT_EPISODE_CAP, episode_horizon, final_scores
from distql.training.experiment import Experiment
from distql.training.hosts import Host, LocalHost
from distql.training.keeper import Keeper
from distql.training.ledger import Ledger
from distql.training.lone_worker import worker_class
from distql.training.server import ParameterServer
from distql.training.trials import Trial, trial_player
from distql.training.watcher import Meter, Watcher

_MOST_LOSSES_IN_A_ROW = 10


class Outcome(NamedTuple):
    summary: dict[str, Any]
    policy: Policy
    curve: Floats


def compile_ahead(experiment: Experiment) -> None:
    """Fill the cache once, rather than in every actor at the same time. No environment is made."""
    with closing(worker_class(experiment)(experiment, 0, None)) as worker:
        worker.ready()
    if not experiment.is_lone:
        ParameterServer(experiment).ready()
    if experiment.config.eval.episodes:
        trial_player(experiment.task, experiment.policy(), Trial(1, 1, experiment.config.seed))


def train_in_memory(
    experiment: Experiment, host: Host | None = None, watcher: Watcher | None = None
) -> Outcome:
    """With no folder and no checkpoints, as a study's runs are."""
    return Supervisor(experiment, host or LocalHost(), None, watcher or Watcher()).run()


class Supervisor:
    def __init__(
        self, experiment: Experiment, host: Host, folder: RunFolder | None, watcher: Watcher
    ) -> None:
        self._experiment, self._host, self._watcher = experiment, host, watcher
        self._train = experiment.config.train
        self._keeper = Keeper(experiment, folder) if folder else None
        self._failures = self._uncounted_restarts = self._restarts_in_a_row = 0

    def run(self, checkpoint: Checkpoint | None = None) -> Outcome:
        self._watcher.begin(self._train.budget, self._train.unit)
        while True:
            try:
                driver = self._start(checkpoint)
                del checkpoint  # the actors have it now, and it may be large
                self._train_to_the_end(driver)
                return self._conclude(driver)
            except (ProcessLost, EnvironmentFailure) as failure:
                checkpoint = self._recover(failure)
            except (DistqlError, Interrupted) as error:
                self._stop(error)
            finally:
                self._host.release()

    def _start(self, checkpoint: Checkpoint | None) -> Driver:
        keeper = self._keeper
        if keeper and checkpoint:
            keeper.publish(checkpoint)
        elif keeper:
            keeper.tidy()
        ledger = keeper.saved.copy() if keeper else Ledger.start(self._train.workers)
        ledger.restarts += self._uncounted_restarts
        kind = AsynchronousDriver if self._train.mode == "async" else Driver
        folder = keeper.folder if keeper else None
        meter = Meter(self._watcher, self._train.unit, ledger)
        driver = kind(self._experiment, self._host, folder, ledger, checkpoint, meter.update)
        if keeper and not checkpoint:
            self._save(driver)
            driver.start_clock()
        return driver

    def _train_to_the_end(self, driver: Driver) -> None:
        ledger, keeper, signals = driver.ledger, self._keeper, self._host.signals
        every = self._experiment.config.eval.every
        while not (ledger.stopped_by or driver.is_finished):
            survey_at = keeper.next_survey(ledger) if keeper else UNLIMITED
            evaluate_at = (ledger.evaluated_at // every + 1) * every if every else UNLIMITED
            driver.advance(min(survey_at, evaluate_at))
            spent = ledger.spent(self._train.unit)
            at_mark, must_save = spent >= min(survey_at, evaluate_at), self._checkpoint_is_due()
            out_of_time = ledger.train_seconds >= (self._train.max_time or math.inf)
            if not (at_mark or must_save or out_of_time or signals.received):
                continue
            driver.settle()
            if keeper and spent >= survey_at:
                keeper.survey(driver)
            if spent >= evaluate_at:
                self._evaluate(driver)
            if out_of_time and not driver.is_finished:
                ledger.stopped_by = ledger.stopped_by or "max_time"
            if self._checkpoint_is_due():
                self._save(driver)
            signals.raise_if_received()
            driver.start_clock()
        driver.settle()
        ledger.stopped_by = ledger.stopped_by or "budget"

    def _checkpoint_is_due(self) -> bool:
        if not self._keeper:
            return False
        if self._host.signals.received:
            return self._keeper.can_save_within_grace
        return self._keeper.checkpoint_is_due or self._restarts_in_a_row > 0

    def _evaluate(self, driver: Driver) -> None:
        policy, is_best = monitor.evaluate_now(driver)
        driver.ledger.evaluated_at = driver.ledger.spent(self._train.unit)
        if is_best and self._keeper:
            self._keeper.keep_best(policy, driver.ledger)

    def _save(self, driver: Driver, final: bool = False) -> Checkpoint:
        if not self._keeper:
            return driver.checkpoint(final)
        if driver.ledger.steps != self._keeper.saved.steps:
            self._restarts_in_a_row = 0
        checkpoint = self._keeper.save(driver, final)
        self._uncounted_restarts = 0
        return checkpoint

    def _conclude(self, driver: Driver) -> Outcome:
        experiment = self._experiment
        checkpoint = self._save(driver, final=True)
        self._watcher.stage("evaluating")
        policy, curve = experiment.policy(checkpoint.table), results.merged_curve(checkpoint)
        summary = results.summarise(experiment, checkpoint)
        del checkpoint
        config, task = experiment.config, experiment.task
        horizon = episode_horizon(config, task, _episode_cap(curve))
        scores = final_scores(config, task, policy, horizon, summary["steps"], driver.play)
        summary |= {"status": "finished", "eval": scores}
        if self._keeper:
            self._keeper.folder.write_json(run_folder.SUMMARY, summary)
        return Outcome(summary, policy, curve)

    def _recover(self, failure: DistqlError) -> Checkpoint | None:
        """The checkpoint to go on from. Raises if the run should not go on."""
        if signal_number := self._host.signals.received:  # it may have ended Ray's processes too
            self._stop(Interrupted(signal_number))
        self._failures += isinstance(failure, EnvironmentFailure)
        self._uncounted_restarts += 1
        self._restarts_in_a_row += 1
        most_in_a_row = max(_MOST_LOSSES_IN_A_ROW, self._train.retries)
        if self._failures > self._train.retries or self._restarts_in_a_row > most_in_a_row:
            self._stop(failure)
        if not self._keeper:
            raise failure
        self._host.release()
        cause, steps = str(failure).splitlines()[-1], sum(self._keeper.saved.steps)
        self._watcher.note(f"{cause}; going on from the checkpoint at step {steps:,}")
        return self._keeper.folder.last_checkpoint()

    def _stop(self, reason: BaseException) -> NoReturn:
        """Leave the folder as its last checkpoint has it."""
        if keeper := self._keeper:
            self._host.release()
            with suppress(DistqlError):
                keeper.tidy()
                keeper.set_status("interrupted" if isinstance(reason, Interrupted) else "failed")
            if isinstance(reason, Interrupted):
                raise Interrupted(reason.signal_number, str(keeper.folder)) from None
        raise reason


def _episode_cap(curve: Floats) -> int:
    lately = curve[curve[:, tally.EPISODES] > 0][-5:].sum(axis=0)
    return max(DEFAULT_EPISODE_CAP, int(10 * lately[tally.LENGTH] / max(lately[tally.EPISODES], 1)))
