"""Findings: symptoms of a run that went wrong, in plain words, each with the setting to change.

A good score silences them all. Symptoms that healthy runs show too need a score known to be poor.
"""

import math
from typing import NamedTuple

import numpy as np

from distql.envs.central import learners_view
from distql.formatting import counted, number
from distql.report.evidence import Evidence
from distql.report.readings import is_tiled
from distql.report.subjects import RunLike, open_run
from distql.report.verdict import judge


class Finding(NamedTuple):
    name: str
    title: str
    observation: str
    advice: str  # settings stand between backticks
    setting: str  # the first one to change


def findings(run: RunLike) -> list[Finding]:
    """What looks wrong with a run, or with the run in a folder."""
    return diagnose(Evidence(open_run(run)))


def diagnose(evidence: Evidence) -> list[Finding]:
    grade = judge(evidence).grade
    if grade == "good" or not evidence.summary["steps"]:
        return []
    is_poor, explores = grade == "poor", not evidence.run.config.data
    if no_signal := _no_reward(evidence) or (explores and _same_return(evidence)):
        return [no_signal]  # every other symptom would only follow from it
    checks = [_out_of_range, _residual_jump, _too_fine]
    if is_poor:
        checks += [_too_coarse, *[_entropy_collapse, _island] * explores, _two_peaks]
    return [finding for check in checks if (finding := check(evidence))]


def _finding(name: str, title: str, observation: str, advice: str) -> Finding:
    return Finding(name, title, observation, advice, advice.split("`")[1])


_EXPLORE = (
    "Set `learner.initial_q` above the best return, so that untried actions come first. Or raise "
    "`train.steps` or `env.max_episode_steps`, or guide the agent with `shaping`."
)


_EXPLORE_LONGER = {
    "epsilon_greedy": "Let `learner.epsilon` fall more slowly, or to a higher end.",
    "softmax": "Let `learner.temperature` fall more slowly, or to a higher end.",
    "ucb": "Raise `learner.confidence`.",
    "lenient": "Bring `learner.cooling` nearer to 1.",
}


def _explore_longer(evidence: Evidence) -> str:
    users_own = "Let `learner.exploration` explore for longer."
    return _EXPLORE_LONGER.get(evidence.learners[0].exploration, users_own)


def _no_reward(evidence: Evidence) -> Finding | None:
    if np.nansum(evidence.curves["rewarded_share"]):
        return None
    seen = f"Every reward in {counted(evidence.summary['steps'], 'step')} was zero."
    advice = "Add episodes that earn some to `data`." if evidence.run.config.data else _EXPLORE
    return _finding("no-reward", "No reward was ever seen", seen, advice)


def _same_return(evidence: Evidence) -> Finding | None:
    curves, limit = evidence.curves, evidence.summary["time_limit"]
    ended = np.isfinite(curves["mean_return"])
    returns, lengths = curves["mean_return"][ended], curves["mean_length"][ended]
    if evidence.summary["episodes"] < 10 or not len(returns) or np.any(lengths != limit):
        return None
    if np.ptp(returns) + curves["std_return"][ended].max() > 1e-6 * abs(returns[0]):
        return None
    seen = f"Each ran to the limit of {limit:,} steps, and returned {number(returns[0])}."
    return _finding("same-return", "No episode did better than another", seen, _EXPLORE)


def _out_of_range(evidence: Evidence) -> Finding | None:
    """No return exceeds r_max/(1 − γ), nor, undiscounted, r_max times the time limit."""
    summary, values = evidence.summary, evidence.tried_values
    gamma = max(member.gamma for member in evidence.learners)
    horizon = 1 / (1 - gamma) if gamma < 1 else summary["time_limit"]
    if not (horizon and len(values)):
        return None
    low, high = (reward * horizon for reward in summary["reward_range"])
    excess = np.maximum(low - values, values - high)
    slack = 2.0 if is_tiled(evidence.run.policy) else 0.1  # tiles extrapolate
    if excess.max() <= slack * (high - low):
        return None
    worst, starts = values[excess.argmax()], evidence.run.policy.initial_q
    seen = (
        f"Q reaches {number(worst)}, but the rewards seen add up to between {number(low)} and "
        f"{number(high)} at most."
    )
    if min(low, *starts) <= worst <= max(high, *starts):
        if np.mean(excess > 0) < 0.5:  # optimism lingers in rare states, harmlessly
            return None
        advice = "The initial values have not worn off. Move `learner.initial_q` into that range."
    elif gamma == 1:
        advice = "Undiscounted values grow without end. Set `learner.gamma` below 1."
    else:
        advice = "The updates are unstable. Lower `learner.alpha`."
    return _finding("out-of-range", "Values lie beyond any possible return", seen, advice)


def _residual_jump(evidence: Evidence) -> Finding | None:
    """The residual also jumps when a new reward is found, but then the return rises."""
    residual, returns = evidence.tenths("residual"), evidence.tenths("mean_return")
    for tenth in range(2, len(residual)):
        before, after = residual[tenth - 2 : tenth].min(), residual[tenth]
        jumped = after >= 10 * before and after >= 0.1 * residual.max() > 0
        if jumped and returns[-1] < returns[tenth - 2]:
            seen = (
                f"It rose from {before:.2g} to {after:.2g}, {tenth}0% of the way through training, "
                "and the return fell."
            )
            advice = (
                "Lower `learner.alpha`, or let it decay. If the task itself changes over time, "
                "the observation may lack what tells its phases apart."
            )
            return _finding("residual-jump", "The Bellman residual jumped tenfold", seen, advice)
    return None


def _too_fine(evidence: Evidence) -> Finding | None:
    """States seen once, over all visits, estimate the chance that the next is new (Good, 1953)."""
    visits = evidence.state_visits
    once = int(np.sum(visits <= 1))
    if once < max(len(visits) / 2, 50) or once < 0.02 * visits.sum():
        return None
    seen = f"{once:,} of {len(visits):,} states had one visit, which teaches next to nothing."
    advice = "In `encoder`, use fewer bins or drop a dimension. Or raise `train.steps`."
    return _finding("too-fine", "Most states were seen only once", seen, advice)


def _too_coarse(evidence: Evidence) -> Finding | None:
    policy = evidence.run.policy
    states = len(evidence.state_visits) // len(policy.initial_q)
    observed = learners_view(policy.interface, policy.central)[0][0]
    if states > 32 or all(dimension.whole for dimension in observed):
        return None
    seen = f"Continuous observations fell into {counted(states, 'state')}, too few to tell apart "
    advice = "In `encoder`, use more bins, or narrow their range to where the observations lie."
    return _finding(
        "too-coarse", "Few states were seen", seen + "what needs different actions.", advice
    )


def _two_peaks(evidence: Evidence) -> Finding | None:
    """Half the range of Q is empty, with at least 15% of the values on either side."""
    if len(evidence.tried_values) < 20:
        return None
    levels = np.quantile(evidence.tried_values, np.linspace(0, 1, 21), method="nearest")
    gaps = np.diff(levels)
    cut = 3 + int(gaps[3:-3].argmax())
    if gaps[cut] <= 0.5 * (levels[-2] - levels[1]):
        return None
    low, high = np.median(levels[: cut + 1]), np.median(levels[cut + 1 :])
    seen = f"Values gather near {number(low)} and near {number(high)}, with little between."
    advice = (
        "If rewards have not spread to the states of one peak, raise `learner.gamma` or "
        "`train.steps`. If one reward drowns the others, rescale it with `env.wrappers`."
    )
    return _finding("two-peaks", "The histogram of Q has two far peaks", seen, advice)


def _island(evidence: Evidence) -> Finding | None:
    visits = evidence.state_visits
    few = len(visits) // 10
    share = np.partition(visits, -few)[-few:].sum() / visits.sum() if few else 0
    if share < 0.95:
        return None
    seen = f"{few:,} of {len(visits):,} states took {math.floor(100 * share)}% of the steps."
    advice = f"{_explore_longer(evidence)} Or raise `learner.initial_q`."
    return _finding("island", "A small island of states takes most visits", seen, advice)


def _entropy_collapse(evidence: Evidence) -> Finding | None:
    policy, entropy = evidence.run.policy, evidence.tenths("entropy")
    most = math.log(max(learners_view(policy.interface, policy.central)[1]))
    exploring = np.flatnonzero(~(entropy < 0.05 * most))
    stopped = int(exploring.max(initial=-1)) + 1
    by_design = any(member.exploration == "ucb" for member in evidence.learners)
    if by_design or not len(entropy) or stopped > 5:
        return None
    when = f"{stopped}0% of the way through training" if stopped else "the start of training"
    seen = f"From {when}, the entropy was under 5% of a random policy's."
    advice = _explore_longer(evidence)
    return _finding(
        "entropy-collapse", "Exploration stopped while the return was poor", seen, advice
    )
