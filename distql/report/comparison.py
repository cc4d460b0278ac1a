"""A study, or several runs, as variants to set side by side."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from distql.config.keys import flattened
from distql.formatting import counted, number
from distql.report.diagnosis import diagnose
from distql.report.evidence import Columns, Evidence, columns_of
from distql.run import Run
from distql.study import columns, statistics
from distql.study.loaded import Study
from distql.study.sweep import label_text
from distql.study.tables import text_table

#: As in a study's summary.
Variant = dict[str, Any]

_MOST_PROBLEMS = 10
_POINTS = 100


@dataclass(frozen=True)
class Comparison:
    is_study: bool
    status: str
    axes: list[str]
    variants: list[Variant]
    curves: dict[str, Columns]  # by variant: position, mean_return, low and high
    problems: list[tuple[str, str]]  # a title, and a detail
    versions: dict[str, str]

    @classmethod
    def of_study(cls, study: Study) -> "Comparison":
        summary, curves = study.summary, {}
        if summary["finished"]:
            names = np.array(study.curves["variant"].to_pylist(), object)
            every = columns_of(study.curves.select(["position", "mean_return", "low", "high"]))
            starts = np.flatnonzero(np.append(True, names[1:] != names[:-1]))[: len(names)]
            for start, end in zip(starts, [*starts[1:], None], strict=False):
                curves[names[start]] = {key: own[start:end] for key, own in every.items()}
        problems = [
            (f"{variant['name']}: {counted(variant['failed'], 'run')} failed", variant["error"])
            for variant in summary["variants"]
            if variant["failed"]
        ]
        status, axes, variants = summary["status"], summary["axes"], summary["variants"]
        return cls(
            True, status, axes, variants, curves, problems[:_MOST_PROBLEMS], summary["versions"]
        )

    @classmethod
    def of_runs(cls, runs: Sequence[Run]) -> "Comparison":
        """Runs that differ only in their seeds make one variant."""
        groups: dict[str, list[Evidence]] = {}
        problems = []
        for run in runs:
            settings = {k: v for k, v in flattened(run.config.as_data()) if k != "seed"}
            evidence = Evidence(run)
            groups.setdefault(json.dumps(settings, sort_keys=True), []).append(evidence)
            problems += [(f"{run.folder}: {f.title}", f.advice) for f in diagnose(evidence)]
        variants = [_variant(group) for group in groups.values()]
        curves = {
            variant["name"]: _mean_curve(group)
            for variant, group in zip(variants, groups.values(), strict=True)
            if any(evidence.summary["steps"] for evidence in group)
        }
        unfinished = (run.summary["status"] for run in runs if run.summary["status"] != "finished")
        axes = _label(variants, list(map(json.loads, groups)))
        status, versions = next(unfinished, "finished"), runs[0].summary["versions"]
        return cls(False, status, axes, variants, curves, problems[:_MOST_PROBLEMS], versions)

    @property
    def title(self) -> str:
        envs = list(dict.fromkeys(variant["env"] for variant in self.variants))
        return ", ".join(envs) if len(envs) <= 3 else f"{len(envs)} environments"

    @property
    def table(self) -> list[list[str]]:
        return text_table({"axes": self.axes, "variants": self.variants})

    @property
    def outcome(self) -> str:
        scored = [variant for variant in self.variants if variant["mean"] is not None]
        if not scored:
            return "No run has been scored yet."
        if len({variant["env"] for variant in scored}) > 1:
            return "These runs are on different tasks, so compare scores only within each."
        best = max(scored, key=lambda variant: variant["mean"])
        score = f"{number(best['mean'])} over {counted(best['runs'], 'run')}"
        if len(scored) == 1:
            return f"The mean score is {score}."
        floor = best["mean"] if best["mean_low"] is None else best["mean_low"]
        rivals = (
            sum(v["mean" if v["mean_high"] is None else "mean_high"] >= floor for v in scored) - 1
        )
        doubt = f" The intervals cannot tell it from {counted(rivals, 'other')}." * bool(rivals)
        return f"The best mean score is {score}, by {best['name']}.{doubt}"


def _variant(group: list[Evidence]) -> Variant:
    first = group[0]
    scores = [evidence.score for evidence in group if evidence.score is not None]
    more = f" and {len(group) - 1} more" * (len(group) > 1)
    return (
        dict.fromkeys(columns.TABLE)
        | statistics.centres(scores)
        | {
            "name": f"{first.run.folder}{more}",
            "env": first.summary["env"],
            "unit": "steps",
            "runs": len(group),
            "optimum": first.scores.get("optimum"),
        }
    )


def _label(variants: list[Variant], settings: list[dict[str, Any]]) -> list[str]:
    """By their folders, and by a few of the settings that differ. Returns the axes."""
    texts = {
        key: [label_text(own.get(key, "-")) for own in settings]
        for key in dict.fromkeys(chain.from_iterable(settings))
    }
    differing = [k for k, own in texts.items() if len(set(own)) > 1 and max(map(len, own)) <= 24]
    # A schedule's length follows from the budget, and the evaluation changes nothing learned.
    differing.sort(key=lambda key: (key.startswith("eval."), key.count(".")))
    for place, variant in enumerate(variants):
        shown = {key: texts[key][place] for key in differing[:3]}
        variant["labels"] = {"folder": variant["name"]} | shown
    return list(variants[0]["labels"])


def _mean_curve(group: list[Evidence]) -> Columns:
    longest = max(evidence.summary["steps"] for evidence in group)
    places = np.arange(1, _POINTS + 1) * (longest / _POINTS)
    mean = statistics.MeanCurve(_POINTS)
    for evidence in group:
        steps, returns = evidence.curves["steps"], evidence.curves["mean_return"]
        if (known := np.isfinite(returns)).any():
            curve = np.interp(places, steps[known], returns[known])
            mean.add(np.array([[curve, np.zeros(_POINTS)]]))
    return mean.columns(longest)
