import time

import envpool
import numpy as np
from protocol import ALPHA, ENV, EPSILON, GAMMA, STEPS, WIDTH, report

envs = envpool.make_gymnasium(ENV, num_envs=WIDTH, num_threads=1, seed=0)
q, rng = np.zeros((envs.observation_space.n, envs.action_space.n)), np.random.default_rng(0)
states, _ = envs.reset()
live = np.ones(WIDTH, bool)  # the step after an episode's end only resets
started = time.perf_counter()
for _ in range(STEPS // WIDTH):
    at_random = rng.integers(q.shape[1], size=WIDTH)
    actions = np.where(rng.random(WIDTH) < EPSILON, at_random, q[states].argmax(axis=1))
    following, rewards, terminated, truncated, _ = envs.step(actions.astype(np.int32))
    targets = rewards + GAMMA * q.max(axis=1)[following] * ~terminated
    cells = states[live], actions[live]
    q[cells] += ALPHA * (targets[live] - q[cells])
    states, live = following, ~(terminated | truncated)
report(STEPS, time.perf_counter() - started, q)
