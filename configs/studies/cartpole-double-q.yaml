# Are Double Q-learning's returns on CartPole steadier than Q-learning's?
env: {id: CartPole-v1, max_episode_steps: 200}
encoder: {bins: [4, 4, 6, 6], low: [-2.4, -3, -0.21, -3], high: [2.4, 3, 0.21, 3], tilings: 1}
learner:
  gamma: 0.99
  alpha: 0.1
  epsilon: {schedule: exponential, start: 1, end: 0.01, decay: 0.995}
  initial_q: 0
eval: {episodes: 20}
trials: 100
sweep:
  train.episodes: [1000, 10_000]
  learner.algorithm: [q_learning, double_q]
