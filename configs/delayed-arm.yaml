# A joint whose torque comes three steps late. Compare with --set encoder.past_actions=0.
env:
  id: delayed-arm
  kwargs: {delay: 3}
encoder:
  bins: 31
  past_actions: 3
learner:
  gamma: 0.95
  alpha: {schedule: linear, start: 0.2, end: 0.01, over: 18_000_000}
  epsilon: {schedule: linear, start: 0.5, end: 0.05, over: 18_000_000}
train:
  steps: 20_000_000
eval:
  episodes: 1000
