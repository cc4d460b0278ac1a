# Pendulum with tile coding and five levels of torque. Swings up and holds.
env:
  id: Pendulum-v1
  action_levels: 5
encoder:
  bins: [14, 14, 24]
  tilings: 8
learner:
  gamma: 0.97
  alpha: {schedule: linear, start: 0.5, end: 0.02, over: 27_000_000}
  epsilon: {schedule: linear, start: 0.2, end: 0.05, over: 27_000_000}
train:
  steps: 30_000_000
eval:
  episodes: 1000
