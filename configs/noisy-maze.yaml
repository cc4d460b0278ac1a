# A maze that misreports one cell in five. Compare with --set encoder.history=1.
env:
  id: noisy-maze
encoder:
  history: 3
learner:
  alpha: {schedule: linear, start: 0.1, end: 0.01, over: 4_500_000}
  epsilon: {schedule: linear, start: 0.5, end: 0.05, over: 4_500_000}
train:
  steps: 5_000_000
eval:
  episodes: 1000
