# MountainCar with tile coding. Reaches the flag in under 100 steps.
env:
  id: MountainCar-v0
encoder:
  bins: 32
  tilings: 8
learner:
  gamma: 1.0
  alpha: {schedule: linear, start: 0.5, end: 0.02, over: 27_000_000}
  epsilon: {schedule: linear, start: 0.1, end: 0.0, over: 27_000_000}
train:
  steps: 30_000_000
eval:
  episodes: 1000
