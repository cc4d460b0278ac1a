import time

import gymnasium
from dist_classicrl.algorithms.base_algorithms.q_learning_optimal import OptimalQLearningBase
from dist_classicrl.algorithms.runtime.single_thread_runtime import SingleThreadQLearning
from dist_classicrl.schedules.constant_schedule import ConstantSchedule
from protocol import ALPHA, ENV, EPSILON, GAMMA, STEPS, WIDTH, report

envs = gymnasium.vector.SyncVectorEnv(
    [lambda: gymnasium.make(ENV)] * WIDTH, autoreset_mode="SameStep"
)
envs.reset(seed=0)
learner = OptimalQLearningBase(
    envs.single_observation_space.n, envs.single_action_space.n, GAMMA, 0
)
runtime = SingleThreadQLearning(learner, ConstantSchedule(ALPHA), ConstantSchedule(EPSILON))
started = time.perf_counter()
runtime.run_steps(STEPS // WIDTH, envs)
report(STEPS, time.perf_counter() - started, learner.q_table)
