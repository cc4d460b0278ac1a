# Pendulum with tile coding and five levels of torque. Swings up and holds.
env:
  id: Pendulum-v1
  action_levels: 5
encoder:
  bins: [12, 12, 20]
  tilings: 8
learner:
  gamma: 0.98
  alpha: {schedule: linear, start: 1.0, end: 0.02, over: 14_000_000}
  epsilon: {schedule: linear, start: 0.05, end: 0.0, over: 14_000_000}
train:
  steps: 15_000_000
eval:
  episodes: 1000
