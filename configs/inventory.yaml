# A year of daily orders against random demand. Comes within 1% of the least cost.
env:
  id: inventory
learner:
  gamma: 0.95
  alpha: {schedule: visits, power: 0.7}
  epsilon: {schedule: linear, start: 1.0, end: 0.3}
train:
  steps: 30_000_000
eval:
  episodes: 1000
