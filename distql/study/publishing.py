"""Writing a study's results, curves, summary and tables from its parts."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from distql import references
from distql.envs.opening import open_task
from distql.errors import UsageError
from distql.storage import run_folder
from distql.storage.archives import FORMAT_VERSION
from distql.storage.folder import Folder
from distql.storage.tables import write_table
from distql.study import columns, cross_play, statistics, tables
from distql.study.parts import Entry, PartReader, stored_batches
from distql.study.plan import Plan
from distql.study.sweep import label_of, label_text
from distql.training.results import library_versions
from distql.training.worker import CURVE_BINS

RESULTS = "results.parquet"
CURVES = "curves.parquet"
CSV = "table.csv"
LATEX = "table.tex"

_MOST_CELLS_IN_CROSS_PLAY = 2_000_000
_ERROR, _PART = (list(columns.RESULTS).index(key) for key in ("error", "part"))


class Tallies:
    """A few numbers for each run that has ended, and each variant's mean curve."""

    def __init__(self, plan: Plan, folder: Folder) -> None:
        self._plan, self._folder = plan, folder
        self._rows: list[dict[int, tuple]] = [{} for _ in plan.cells]  # [variant][trial]
        self._curves = [statistics.MeanCurve(CURVE_BINS) for _ in plan.cells]
        self._examples: dict[int, Entry] = {}
        self._cross_play: dict[int, dict[str, Any]] = {}
        self._reader, self._parts_read = PartReader(folder), 0
        self.catch_up()

    def catch_up(self) -> None:
        """Take in the new parts. A run that failed may come again, and its last try counts."""
        for part, batch in stored_batches(self._folder, after=self._parts_read):
            for trial, entry in zip(batch.trials, batch.entries(), strict=True):
                flat = entry.get("eval", {}) | entry
                flat |= {"seed": self._plan.first_seed + trial, "part": part}
                self._rows[batch.variant][trial] = tuple(map(flat.get, columns.RESULTS))
            self._curves[batch.variant].add(batch.curves)
            if batch.shared:
                self._examples.setdefault(batch.variant, batch.shared)
            self._parts_read = part

    def succeeded(self) -> np.ndarray:
        """[variant, trial]"""
        done = np.zeros((len(self._rows), self._plan.trials), np.bool_)
        for variant, rows in enumerate(self._rows):
            done[variant, [trial for trial, row in rows.items() if row[_ERROR] is None]] = True
        return done

    def publish(self, status: str) -> None:
        self.catch_up()
        folder, plan = self._folder, self._plan
        by_variant = [self._columns(variant) for variant in range(len(plan.cells))]
        variants = [self._describe(variant, own) for variant, own in enumerate(by_variant)]
        seconds = (value for own in by_variant for value in own["train_seconds"] if value)
        summary = {
            "format_version": FORMAT_VERSION,
            "kind": "study",
            "status": status,
            "axes": list(plan.cells[0].labels),
            "trials": plan.trials,
            "runs": plan.runs,
            "finished": sum(described["runs"] for described in variants),
            "failed": sum(described["failed"] for described in variants),
            "train_seconds": sum(seconds),
            "variants": variants,
            "versions": library_versions(),
        }
        write_table(folder, RESULTS, self._results(by_variant))
        write_table(folder, CURVES, self._mean_curves())
        folder.write(CSV, tables.as_csv(summary))
        folder.write(LATEX, tables.as_latex(summary))
        folder.write_json(run_folder.SUMMARY, summary)

    def _columns(self, variant: int) -> dict[str, list]:
        rows = [row for _, row in sorted(self._rows[variant].items())]
        return {key: [row[place] for row in rows] for place, key in enumerate(columns.RESULTS)}

    def _describe(self, variant: int, own: dict[str, list]) -> dict[str, Any]:
        cell = self._plan.cells[variant]
        train = cell.config.train
        about = {
            "name": cell.name,
            "labels": cell.labels,
            "env": references.name_of(cell.config.env.id),
            "agents": cell.agents,
            "unit": train.unit,
            "budget": train.budget,
        }
        unknown = dict.fromkeys([*columns.TABLE, "cross_play_matrix"])
        found = statistics.describe(own, train.stop is not None)
        return about | unknown | found | self._cross_play.get(variant, {})

    def add_cross_play(self, variant: int) -> None:
        """Of the first few seeds, where that is quick and runs none of the user's code."""
        cell, rows = self._plan.cells[variant], self._rows[variant]
        trials = sorted(trial for trial, row in rows.items() if row[_ERROR] is None)
        if len(cell.agents) < 2 or len(trials) < 2 or cell.follows_seed or cell.why_python:
            return
        example = self._examples[variant]
        affordable = _MOST_CELLS_IN_CROSS_PLAY // max(math.prod(example["cells"]), 1)
        trials = trials[: min(cross_play.SEEDS, affordable)]
        task = open_task(cell.config.env, cell.config.seed)
        if len(trials) > 1 and (task.model or task.is_own_step):
            policies = [self._reader.run(rows[t][_PART], variant, t).policy for t in trials]
            with suppress(UsageError):
                horizon = example["eval"]["horizon"]
                matrix = cross_play.cross_play(cell.config, task, policies, horizon)
                mean = cross_play.with_strangers(matrix)
                self._cross_play[variant] = {
                    "cross_play": mean,
                    "cross_play_matrix": matrix.tolist(),
                }

    def _results(self, by_variant: list[dict[str, list]]) -> pa.Table:
        plan, counts = self._plan, [len(rows) for rows in self._rows]
        variant = np.repeat(np.arange(len(counts)), counts)
        trial = np.array([trial for rows in self._rows for trial in sorted(rows)], np.int64)
        labels: dict[str, list[Any]] = {"variant": [cell.name for cell in plan.cells]}
        for axis in plan.cells[0].labels:
            labels[axis] = [cell.labels[axis] for cell in plan.cells]
        for key in plan.differing:
            labels.setdefault(key, [label_of(own.get(key)) for own in plan.settings])
        table = {"run": pa.array(variant * plan.trials + trial)}
        table |= {key: _of_one_type(values).take(variant) for key, values in labels.items()}
        for key, kind in columns.RESULTS.items():
            table[key] = pa.array([value for own in by_variant for value in own[key]], kind)
        return pa.table(table)

    def _mean_curves(self) -> pa.Table:
        pairs = list(zip(self._plan.cells, self._curves, strict=True))
        each = [curve.columns(cell.config.train.budget) for cell, curve in pairs]
        variant = np.repeat(np.arange(len(each)), [len(own["runs"]) for own in each])
        names = pa.array([cell.name for cell, _ in pairs]).take(variant)
        joined = {key: np.concatenate([own[key] for own in each]) for key in each[0]}
        return pa.table({"variant": names} | joined)


def _of_one_type(labels: Sequence[Any]) -> pa.Array:
    """Numbers stay numbers, unless their axis also holds something else."""
    kinds = {type(label) for label in labels if label is not None}
    if len(kinds) == 1 or kinds == {int, float}:
        with suppress(OverflowError, pa.ArrowInvalid):
            return pa.array(labels)
    return pa.array([None if label is None else label_text(label) for label in labels], "string")
