"""The scores of the shipped single-agent configs, as medians over training seeds.

Usage: python -m benchmarks.scores [--seeds N] [NAME ...]. With no name, all but lunarlander.
"""

import argparse
import tempfile
from functools import cache
from statistics import median

import distql
from benchmarks.common import CONFIGS, Figure

TARGETS = {
    "cartpole": "499",
    "mountaincar": "-100",
    "pendulum": "-150",
    "acrobot": "-69",
    "blackjack": "98%",
    "gridworld": "within 1%",
    "inventory": "within 1%",
    "noisy-maze": "above the plain encoder",
    "delayed-arm": "above the plain encoder",
    "lunarlander": "200",
}
PLAIN = {"noisy-maze": {"encoder.history": 1}, "delayed-arm": {"encoder.past_actions": 0}}
CARDS = [min(card, 10) for card in range(1, 14)]


def count(hard, has_ace):
    return hard + 10 if has_ace and hard <= 11 else hard


@cache
def sticking(total, dealer_hard, dealer_has_ace):
    dealer = count(dealer_hard, dealer_has_ace)
    if dealer >= 17:
        return 1 if dealer > 21 else (total > dealer) - (total < dealer)
    return sum(sticking(total, dealer_hard + c, dealer_has_ace or c == 1) for c in CARDS) / 13


@cache
def blackjack_values(hard, has_ace, showing):
    """Of sticking and of hitting, exactly."""
    if hard > 21:
        return -1, -1
    hits = [max(blackjack_values(hard + c, has_ace or c == 1, showing)) for c in CARDS]
    return sticking(count(hard, has_ace), showing, showing == 1), sum(hits) / 13


def share_of_optimal_actions(run):
    hands = [(hard, False) for hard in range(4, 22)] + [(hard, True) for hard in range(2, 12)]
    right = 0
    for hard, soft in hands:
        for showing in range(1, 11):
            stick, hit = blackjack_values(hard, soft, showing)
            right += run.act((count(hard, soft), showing, int(soft))) == (hit > stick)
    return 100 * right / (10 * len(hands))


def figure(name, seeds, values=None):
    scores, seconds = [], []
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as folder:
            overrides = {"seed": seed} | (values or {})
            run = distql.train(CONFIGS / f"{name}.yaml", folder, overrides=overrides)
            found = run.summary["eval"]
            score = found.get("exact_return", found["mean_return"])
            scores.append(share_of_optimal_actions(run) if name == "blackjack" else score)
            seconds.append(run.summary["train_seconds"])
    measured = f"{median(scores):.2f} ({min(scores):.2f} to {max(scores):.2f})"
    measured += f", optimum {found['optimum']:.2f}" if "optimum" in found else ""
    what, target = (f"{name}, plain", "") if values else (name, TARGETS[name])
    return Figure(what, f"{measured}, trained in {median(seconds):.1f} s", target)


def measure(names=(), seeds=5):
    for name in names or list(TARGETS)[:-1]:
        yield figure(name, seeds)
        if name in PLAIN:
            yield figure(name, seeds, PLAIN[name])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", type=int, default=5)
    for row in measure(**vars(parser.parse_args())):
        print("|", " | ".join(row), "|", flush=True)
