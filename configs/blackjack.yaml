# Blackjack. With α = 1/N, each value is a plain average, and the best strategy emerges.
env:
  id: Blackjack-v1
learner:
  gamma: 1.0
  alpha: {schedule: visits}
  epsilon: 1.0
train:
  steps: 30_000_000
eval:
  episodes: 1000
