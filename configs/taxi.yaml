# Taxi on two Ray workers. Reaches the optimum, 7.93.
env:
  id: Taxi-v4
learner:
  algorithm: q_learning
  gamma: 0.99
  alpha: {schedule: visits, power: 0.6}
  epsilon: {schedule: linear, start: 1.0, end: 0.05}
train:
  steps: 100_000_000
  workers: 2
eval:
  episodes: 1000
seed: 0
