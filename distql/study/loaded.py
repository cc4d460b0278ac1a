"""A study, opened from its folder."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from distql.arrays import Floats
from distql.config.model import Config
from distql.envs.opening import open_task
from distql.errors import UsageError, suggestion
from distql.learning.policy import Policy
from distql.run import Actor
from distql.storage.run_folder import RunFolder
from distql.storage.tables import read_table
from distql.study import cross_play, publishing
from distql.study.parts import PartReader, StoredRun
from distql.study.sweep import Variant, expand

_MOST_SEEDS_IN_CROSS_PLAY = 200


class StudyRun(Actor):
    """One run of a study. It acts and is scored like a `Run`, but has no folder."""

    def __init__(self, study: "Study", number: int, stored: StoredRun) -> None:
        self._study, self.number, self._stored = study, number, stored
        self.variant: str = study.table[number // study.summary["trials"]]["name"]
        self.summary = {
            key: value
            for key, value in stored.entry.items()
            if key not in ("policy", *stored.policy.rows._fields)
        }

    def __repr__(self) -> str:
        return f"<Run {self.number} of the study {self._study.folder}>"

    @cached_property
    def policy(self) -> Policy:
        return self._stored.policy

    @cached_property
    def config(self) -> Config:
        return self._study.config_of(self.number)

    @cached_property
    def curve(self) -> pa.Table:
        """Training episodes, in each hundredth of the budget in which one ended."""
        returns, lengths = self._stored.curve
        bins = np.flatnonzero(~np.isnan(returns))
        position = (bins + 1) * (self.config.train.budget / len(returns))
        means = {"mean_return": returns[bins], "mean_length": lengths[bins]}
        return pa.table({"position": position} | means)


class Study:
    def __init__(self, folder: RunFolder) -> None:
        self.folder, self.summary = folder, folder.summary()
        #: A row for each run that has ended. Read now, so that it goes with the summary.
        self.results = read_table(folder, publishing.RESULTS)
        self._reader = PartReader(folder)

    def __repr__(self) -> str:
        return (
            f"<Study {self.folder}: {self.summary['finished']:,} of {self.summary['runs']:,} runs>"
        )

    @cached_property
    def curves(self) -> pa.Table:
        """Each variant's mean learning curve, with a 95% band."""
        return read_table(self.folder, publishing.CURVES)

    @property
    def table(self) -> list[dict[str, Any]]:
        """The printed table's numbers, a dict for each variant."""
        return self.summary["variants"]

    def run(self, number: int) -> StudyRun:
        """By its number in the `run` column of the results."""
        variant, trial = self._place(number)
        numbers = self.results["run"].to_numpy()
        row = int(np.searchsorted(numbers, number))
        if row == len(numbers) or numbers[row] != number:
            raise UsageError(f"run {number} has not finished; `distql resume` continues the study")
        if error := self.results["error"][row].as_py():
            raise UsageError(f"run {number} failed: {error}")
        part = self.results["part"][row].as_py()
        return StudyRun(self, number, self._reader.run(part, variant, trial))

    def config_of(self, number: int) -> Config:
        variant, trial = self._place(number)
        config = self._variants[variant].validate()
        return config.model_copy(update={"seed": config.seed + trial})

    def settings(self, number: int) -> dict[str, Any]:
        """The config of one run, which `distql.train` repeats alone."""
        return self.config_of(number).as_data()

    def cross_play(
        self, variant: str | int = 0, seeds: int = cross_play.SEEDS, episodes: int = 100
    ) -> Floats:
        """[i, j]: the return with the first agent from the i-th seed, and the rest from the j-th.

        `variant` is a name or a place in the table. This opens the environment.
        """
        names, trials = [row["name"] for row in self.table], self.summary["trials"]
        if variant not in (*names, *range(len(names))):
            hint = suggestion(variant, names) or f"; it has {'; '.join(names):.200}"
            raise UsageError(f"the study has no variant {variant!r}{hint}")
        if not (1 <= seeds <= _MOST_SEEDS_IN_CROSS_PLAY and episodes > 0):
            raise UsageError(
                f"cross-play takes 1 to {_MOST_SEEDS_IN_CROSS_PLAY} seeds, and episodes"
            )
        place = names.index(variant) if isinstance(variant, str) else variant
        numbers = self.results.filter(self.results["error"].is_null())["run"].to_numpy()
        runs = [self.run(int(number)) for number in numbers[numbers // trials == place][:seeds]]
        if not runs:
            raise UsageError(f"no run of `{names[place]}` has finished")
        config, policies = runs[0].config, [run.policy for run in runs]
        task = open_task(config.env, config.seed)
        if task.drawn_from_seed:
            raise UsageError("cross-play needs one task, but each seed drew its own")
        horizon = runs[0].summary["eval"]["horizon"]
        return cross_play.cross_play(config, task, policies, horizon, episodes)

    @cached_property
    def _variants(self) -> list[Variant]:
        return expand(self.folder.source())[0]

    def _place(self, number: int) -> tuple[int, int]:
        if not 0 <= number < self.summary["runs"]:
            raise UsageError(f"the study has runs 0 to {self.summary['runs'] - 1}, and no {number}")
        return divmod(int(number), self.summary["trials"])
