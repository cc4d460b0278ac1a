# The slippery 8×8 lake. The best policy crosses it 91.3% of the time.
env:
  id: FrozenLake8x8-v1
learner:
  gamma: 0.997  # at 0.99, haste is worth more than safety, and the best policy scores only 0.86
  alpha: {schedule: visits, power: 0.6}
  epsilon: {schedule: linear, start: 1.0, end: 0.1}
train:
  steps: 50_000_000
eval:
  episodes: 1000
