# Acrobot with tile coding and SARSA(λ). Swings up in under 70 steps.
env:
  id: Acrobot-v1
encoder:
  bins: [4, 4, 4, 4, 8, 8]
  tilings: 8
learner:
  algorithm: sarsa_lambda
  lambda: 0.8
  gamma: 1.0
  alpha: {schedule: linear, start: 0.2, end: 0.005, over: 11_000_000}
  epsilon: {schedule: linear, start: 0.02, end: 0.0, over: 11_000_000}
train:
  steps: 12_000_000
eval:
  episodes: 1000
