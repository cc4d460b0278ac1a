"""Compiled classic control against the textbook loop, and what each encoder costs."""

from benchmarks.common import Figure, textbook_rate, training_rate

BINS, REACH = 8, (2.4, 3.0, 0.21, 3.0)
LEARNER = {"alpha": 0.1, "epsilon": 0.1, "gamma": 0.99, "initial_q": 0}
#: Each with its share of the steps.
ENCODERS = {
    "edges": ({"edges": [-1, -0.3, -0.1, 0, 0.1, 0.3, 1]}, 1),
    "rounding (a hashed table)": ({"round": 0.2}, 1),
    "quantiles": ({"quantiles": BINS}, 1),
    "k-means by dimension": ({"kmeans": BINS}, 1),
    "64 clusters": ({"clusters": 64}, 0.2),
    "4 tilings": ({"bins": BINS, "tilings": 4}, 0.3),
    "16 tilings": ({"bins": BINS, "tilings": 16}, 0.1),
    "history of 2": ({"bins": BINS, "history": 2}, 0.3),
}


def textbook_cell(obs):
    cell = 0
    for value, bound in zip(obs.tolist(), REACH, strict=True):
        cell = cell * BINS + min(max(int((value + bound) / (2 * bound) * BINS), 0), BINS - 1)
    return cell


def rate(env_id, encoder, steps):
    config = {"env": {"id": env_id}, "encoder": encoder, "learner": LEARNER}
    return training_rate(config, {"train.steps": int(steps), "eval.episodes": 1})


def shown(steps_per_second):
    return f"{steps_per_second / 1e6:.1f}M steps/s, {1e9 / steps_per_second:.0f} ns"


def measure(steps=30_000_000):
    textbook = textbook_rate("CartPole-v1", textbook_cell, BINS**4)
    grid = rate("CartPole-v1", {"bins": BINS}, steps)
    yield Figure("CartPole, textbook loop", f"{textbook:,.0f} steps/s")
    yield Figure("CartPole, even bins", f"{shown(grid)}, {grid / textbook:.0f}×", "200×")
    for name, (encoder, share) in ENCODERS.items():
        yield Figure(f"CartPole, {name}", shown(rate("CartPole-v1", encoder, steps * share)))
    for env_id in "MountainCar-v0", "Pendulum-v1", "Acrobot-v1":
        yield Figure(f"{env_id}, even bins", shown(rate(env_id, {"bins": 6}, steps / 3)))
