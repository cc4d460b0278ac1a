# CartPole with tile coding. Balances for the full 500 steps.
env:
  id: CartPole-v1
encoder:
  bins: [6, 6, 8, 8]
  tilings: 8
learner:
  # Learning to survive its own random pushes keeps the cart far from failure.
  algorithm: expected_sarsa
  gamma: 0.99
  alpha: {schedule: linear, start: 0.1, end: 0.002, over: 18_000_000}
  epsilon: 0.6
  initial_q: 0
train:
  steps: 20_000_000
eval:
  episodes: 1000
