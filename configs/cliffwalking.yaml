# The cliff. Q-learning finds the shortest way along its edge, -13.
env:
  id: CliffWalking-v1
learner:
  gamma: 1.0
  alpha: 0.5
  epsilon: 0.1
train:
  episodes: 2000
