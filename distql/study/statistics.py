"""What many runs of one variant add up to."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from distql.arrays import Floats

_RESAMPLES = 2000
_MOST_COUNTS_AT_ONCE = 2_000_000
_MOST_MISTAKES_LISTED = 10
_NORMAL_95 = 1.96


def _estimates(values: Floats, counts: np.ndarray) -> Floats:
    """[(mean, interquartile mean), sample], where `counts[sample]` weighs the sorted `values`."""
    size = counts[0].sum()
    cut = size // 4
    middle = np.diff(counts.cumsum(axis=1).clip(cut, size - cut), prepend=cut)
    return np.array([counts @ values / size, middle @ values / (size - 2 * cut)])


def centres(returns: Sequence[float]) -> dict[str, float]:
    """The mean and the interquartile mean, with 95% percentile bootstrap intervals.

    A resample is drawn as a count of each distinct value, and a game's runs have few of those.
    """
    if not len(returns):
        return {}
    values, counts = np.unique(returns, return_counts=True)
    mean, iqm = _estimates(values, counts[None])[:, 0].tolist()
    if len(returns) == 1:
        return {"mean": mean, "iqm": iqm}
    rng, at_once = np.random.default_rng(0), max(_MOST_COUNTS_AT_ONCE // len(values), 1)
    sizes = np.diff([*range(0, _RESAMPLES, at_once), _RESAMPLES])
    drawn = (rng.multinomial(len(returns), counts / len(returns), size) for size in sizes)
    resampled = np.hstack([_estimates(values, some) for some in drawn])
    low, high = np.quantile(resampled, [0.025, 0.975], axis=1).tolist()
    found = {"mean": mean, "mean_low": low[0], "mean_high": high[0]}
    return found | {"iqm": iqm, "iqm_low": low[1], "iqm_high": high[1]}


def describe(runs: dict[str, list], may_stop: bool) -> dict[str, Any]:
    """From one variant's columns of the results. Failed runs count in nothing but `failed`."""
    known = {key: [value for value in own if value is not None] for key, own in runs.items()}
    errors = known["error"]
    found: dict[str, Any] = {"runs": len(known["steps"]), "failed": len(errors)}
    found |= {"error": errors[0] if errors else None} | centres(known["mean_return"])
    for key in ("optimum", "optimal", "optimal_everywhere"):
        found[key] = float(np.mean(known[key])) if known[key] else None
    if known["joint_action"]:
        mistakes = Counter(sorted(known["first_mistake"]))
        found["settled_on"] = dict(mistakes.most_common(_MOST_MISTAKES_LISTED))
    if may_stop and known["steps"]:
        reached = np.isin(known["stopped_by"], ["score", "stable"])
        found["reached"] = float(reached.mean())
        for unit in ("steps", "episodes"):  # a run that never got there counts as the slowest
            median = float(np.median(np.where(reached, known[unit], np.inf)))
            found[f"median_{unit}"] = median if np.isfinite(median) else None
    return found


def carried_forward(curves: np.ndarray) -> np.ndarray:
    """Along the last axis, a bin in which no episode ended takes the value before it.

    So a run that has stopped early stays in the mean, which would otherwise lose its best runs.
    """
    last = np.maximum.accumulate(np.where(np.isnan(curves), 0, np.arange(curves.shape[-1])), -1)
    return np.take_along_axis(curves, last, -1)


class MeanCurve:
    """Takes a variant's curves a few at a time."""

    def __init__(self, bins: int) -> None:
        self._runs, self._returns, self._squares, self._lengths = np.zeros((4, bins))

    def add(self, curves: np.ndarray) -> None:
        """[run, (mean return, mean length), bin]"""
        curves = curves.astype(np.float64)
        missing = np.isnan(curves[:, 0])
        if missing.any():
            curves = carried_forward(curves)
            missing = np.isnan(curves[:, 0])
        returns, lengths = np.where(missing, 0.0, curves.transpose(1, 0, 2))
        self._runs += (~missing).sum(axis=0)
        self._returns += returns.sum(axis=0)
        self._squares += (returns**2).sum(axis=0)
        self._lengths += lengths.sum(axis=0)

    def columns(self, budget: int) -> dict[str, np.ndarray]:
        """`low` and `high` bound the mean at 95%, by the normal approximation."""
        bins = np.flatnonzero(self._runs)
        runs = self._runs[bins]
        mean = self._returns[bins] / runs
        variance = np.maximum(self._squares[bins] - runs * mean**2, 0) / np.maximum(runs - 1, 1)
        margin = _NORMAL_95 * np.sqrt(variance / runs)
        return {
            "position": (bins + 1) * (budget / len(self._runs)),
            "runs": runs.astype(np.int64),
            "mean_return": mean,
            "low": mean - margin,
            "high": mean + margin,
            "mean_length": self._lengths[bins] / runs,
        }
