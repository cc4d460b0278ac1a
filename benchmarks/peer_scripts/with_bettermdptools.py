import time

import gymnasium
from bettermdptools.algorithms.rl import RL
from protocol import ALPHA, ENV, EPSILON, GAMMA, STEPS, report

TYPICAL_EPISODE = 30  # its budget is in episodes
env = gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.make(ENV), buffer_length=STEPS)
fixed = {"init_alpha": ALPHA, "min_alpha": ALPHA, "init_epsilon": EPSILON, "min_epsilon": EPSILON}
started = time.perf_counter()
q = RL(env).q_learning(gamma=GAMMA, n_episodes=STEPS // TYPICAL_EPISODE, seed=0, **fixed)[0]
report(sum(env.length_queue), time.perf_counter() - started, q)
