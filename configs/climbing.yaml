# Two hysteretic learners find the climbing game's best joint action, which pays 11.
env:
  id: climbing
learner:
  algorithm: hysteretic  # try q_learning, which mostly settles for 7 or less
  alpha: 0.1
  beta: 0.01
  temperature: {schedule: exponential, start: 5000, decay: 0.997}
train:
  steps: 5000
seed: 0
