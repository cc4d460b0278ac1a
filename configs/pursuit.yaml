# Two predators learn to close in together. Each capture in 1,000 steps pays 10.
env:
  id: pursuit
learner:
  algorithm: hysteretic
  gamma: 0.9
  alpha: 0.3
  beta: 0.03
  epsilon: {schedule: linear, start: 0.5, end: 0.0, over: 16_000_000}
train:
  steps: 20_000_000
seed: 0
