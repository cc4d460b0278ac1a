"""Q-learning as books write it: a NumPy table, one step and one update at a time."""

import time

import gymnasium
import numpy as np


def learn(env_id, steps, alpha=0.1, epsilon=0.1, encode=int, states=None):
    """The table, and the seconds that its loop took."""
    env = gymnasium.make(env_id)
    actions = env.action_space.n
    q = np.zeros((states or env.observation_space.n, actions))
    rng = np.random.default_rng(0)
    state = encode(env.reset(seed=0)[0])
    started = time.perf_counter()
    for _ in range(steps):
        action = int(rng.integers(actions) if rng.random() < epsilon else np.argmax(q[state]))
        obs, reward, terminated, truncated, _ = env.step(action)
        following = encode(obs)
        target = reward if terminated else reward + 0.99 * np.max(q[following])
        q[state, action] += alpha * (target - q[state, action])
        state = encode(env.reset()[0]) if terminated or truncated else following
    return q, time.perf_counter() - started


if __name__ == "__main__":
    from protocol import ALPHA, ENV, EPSILON, STEPS, report

    table, seconds = learn(ENV, STEPS, ALPHA, EPSILON)
    report(STEPS, seconds, table)
