"""Recording what a fixed policy does: the loop with learning off, on any number of workers."""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from distql.compiled.random import Purpose, derive_seeds
from distql.errors import DistqlError, Interrupted
from distql.learning.policy import Policy
from distql.learning.store import UNLIMITED
from distql.storage import run_folder
from distql.storage.archives import FORMAT_VERSION
from distql.storage.folder import Folder
from distql.storage.trajectories import shards as shard_files
from distql.storage.trajectories.shards import Shard
from distql.training.hosts import Host
from distql.training.keeper import seconds_between_saves
from distql.training.ledger import Ledger
from distql.training.pace import split
from distql.training.player import ANSWER_SECONDS, Status
from distql.training.recording import Parcel, Subject, deliver
from distql.training.results import library_versions
from distql.training.tapes import ShardTape
from distql.training.trials import policy_player
from distql.training.watcher import Meter, Watcher

_STEP_TIMEOUT = 300.0


@dataclass(frozen=True)
class Plan:
    subject: Subject
    policy: Policy
    epsilon: float
    unit: str  # "steps" or "episodes"
    budget: int
    time_limit: int | None


class Collector:
    """One worker's share of a plan. A plain class, which a host may put on Ray."""

    def __init__(self, plan: Plan, number: int, folder: Folder | None) -> None:
        subject = plan.subject
        self._player = policy_player(
            subject.task,
            plan.policy,
            plan.policy.epsilon_greedy(plan.epsilon),
            derive_seeds(subject.seed, Purpose.COLLECT, number),
            compiled=True,
            time_limit=plan.time_limit,
            tape=ShardTape(subject, number, folder),
        )
        quota = split(plan.budget, subject.workers)[number]
        self._limits = (quota, UNLIMITED) if plan.unit == "steps" else (UNLIMITED, quota)

    def proceed(self) -> Status:
        """Play for a short while."""
        player, started = self._player, time.perf_counter()
        for _ in player.slices(*self._limits):
            if time.perf_counter() - started > ANSWER_SECONDS:
                return player.status(False, started)
        return player.status(True, started)

    def seal(self, final: bool) -> tuple[list[Shard], list[Parcel]]:
        if final:
            self._player.cut_episode()
        return self._player.tape.seal(), self._player.tape.take_parcels()

    def close(self) -> None:
        self._player.close()


class Harvest:
    """Carries a plan out. However it ends, the folder holds a whole dataset that says so."""

    def __init__(self, plan: Plan, host: Host, folder: Folder, watcher: Watcher) -> None:
        self._plan, self._host, self._folder, self._watcher = plan, host, folder, watcher
        self._meter = Meter(watcher, plan.unit, Ledger.start(plan.subject.workers))
        self._shards: list[Shard] = []
        self._seconds = 0.0

    def run(self) -> None:
        self._watcher.begin(self._plan.budget, self._plan.unit)
        self._publish("running")
        try:
            self._gather()
        except (DistqlError, Interrupted) as reason:
            self._host.release()
            with suppress(DistqlError):
                summary = self._publish(
                    "failed" if isinstance(reason, DistqlError) else "interrupted"
                )
                self._watcher.note(f"{self._folder} holds {summary['steps']:,} steps")
            raise
        self._publish("finished")

    def _gather(self) -> None:
        plan, host = self._plan, self._host
        shared, destination = host.share(plan, writable=True), host.reachable(self._folder)
        collectors = host.spawn(
            Collector,
            [(shared, number, destination) for number in range(plan.subject.workers)],
            cpus=1.0,
            may_share=plan.subject.task.compiled is not None,
        )
        self._seal(collectors, final=False)  # waits until all are built
        unfinished = dict(enumerate(collectors))
        while True:
            started = time.perf_counter()
            self._play(unfinished, started + seconds_between_saves(self._seconds))
            is_over = not unfinished or bool(host.signals.received)
            self._seal(collectors, final=is_over)
            self._seconds += time.perf_counter() - started
            if is_over:
                break
            self._publish("running")
        if unfinished:
            host.signals.raise_if_received()

    def _play(self, unfinished: dict[int, Any], deadline: float) -> None:
        """Until the deadline or a signal. Collectors that finish leave `unfinished`."""
        host = self._host
        running = {host.call(actor, "proceed"): number for number, actor in unfinished.items()}
        while running:
            for answer in host.wait(running, _STEP_TIMEOUT):
                number, status = running.pop(answer), host.get(answer)
                deliver(self._folder, status.parcels)
                self._meter.update(number, status)
                if status.done:
                    del unfinished[number]
                elif time.perf_counter() < deadline and not host.signals.received:
                    running[host.call(unfinished[number], "proceed")] = number

    def _seal(self, collectors: list[Any], final: bool) -> None:
        listed = [shard for shard in self._shards if not shard["provisional"]]
        for answer in [self._host.call(actor, "seal", final) for actor in collectors]:
            written, parcels = self._host.get(answer)
            deliver(self._folder, parcels)
            listed += written
        self._shards = listed

    def _publish(self, status: str) -> dict[str, Any]:
        subject = self._plan.subject
        manifest = shard_files.publish(self._folder, subject.description(), self._shards)
        summary = {
            "format_version": FORMAT_VERSION,
            "kind": "dataset",
            "status": status,
            "env": subject.env["id"],
            "agents": list(subject.task.interface.agents),
            "time_limit": self._plan.time_limit,
            **{key: manifest[key] for key in ("workers", "steps", "episodes", "rows", "returns")},
            "seconds": self._seconds,
            "versions": library_versions(),
        }
        self._folder.write_json(run_folder.SUMMARY, summary)
        return summary
