# Two foragers learn to lift food together. Needs lbforaging, and 3 GB of memory.
env:
  id: lbforaging:Foraging-8x8-2p-2f-coop-v3
learner:
  algorithm: hysteretic
  gamma: 0.9
  alpha: 0.9
  beta: 0.1
  epsilon: {schedule: linear, start: 0.8, end: 0.05, over: 160_000_000}
  tables: shared  # each agent sees itself first, so one table serves both
  reward: sum
train:
  steps: 200_000_000
eval:
  episodes: 1000
seed: 0
