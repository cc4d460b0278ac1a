"""Whether a run's score is good, poor, or beyond what its folder can tell."""

import math
from typing import Literal, NamedTuple

import numpy as np

from distql.formatting import number
from distql.report.evidence import Evidence


class Verdict(NamedTuple):
    grade: Literal["good", "poor", "unknown"]
    sentence: str


def judge(evidence: Evidence) -> Verdict:
    score, target, scores = evidence.score, evidence.target, evidence.scores
    chance = scores.get("random_return")
    if score is None:
        return _unscored(evidence)
    sampled = scores.get("episodes") and "exact_return" not in scores
    noise = 2 * scores["std_return"] / math.sqrt(scores["episodes"]) if sampled else 0.0
    lead = f"The policy scores {number(score)}{' so far' * (not scores)}"
    if target is not None:
        bar = "the optimum" if target == scores.get("optimum") else "the threshold"
        gap = target - score
        if gap <= 1e-6 * abs(target) + 1e-12:
            return Verdict("good", f"{lead}, which reaches {bar} of {number(target)}.")
        if gap <= noise + _tolerance(target, chance):
            return Verdict("good", f"{lead}, close to {bar} of {number(target)}.")
        if scores:
            return Verdict("poor", f"{lead}, short of {bar} of {number(target)}.")
    if chance is None:
        return Verdict(_unscored(evidence).grade, f"{lead}.")
    if score <= chance + noise:
        return Verdict("poor", f"{lead}, no better than a random policy's {number(chance)}.")
    return Verdict("unknown", f"{lead}, against a random policy's {number(chance)}.")


def _tolerance(target: float, chance: float | None) -> float:
    """A tenth of the way down to a random policy; less if that is so bad that anything beats it."""
    if chance is None:
        return 0.05 * abs(target)
    span = max(target - chance, 0)
    return min(0.1 * span, max(0.25 * abs(target), 0.001 * span))


def _unscored(evidence: Evidence) -> Verdict:
    if not evidence.summary["steps"]:
        return Verdict("unknown", "No training has been saved yet.")
    train, returns = evidence.run.config.train, evidence.tenths("mean_return")
    returns = returns[np.isfinite(returns)]
    if not len(returns) or evidence.run.config.data:
        return Verdict("unknown", "The policy has not been scored.")
    course = f"The training return has gone from {number(returns[0])} to {number(returns[-1])}."
    is_late = evidence.summary[train.unit] >= train.budget / 2
    return Verdict("poor" if is_late and returns[-1] <= returns[0] else "unknown", course)
