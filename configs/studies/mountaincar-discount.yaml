# Does MountainCar learn sooner with a discount of 0.95 than with 0.99?
env: {id: MountainCar-v0}
encoder: {bins: 20, tilings: 1}
learner:
  alpha: 0.1
  epsilon: {schedule: exponential, start: 1, end: 0.01, decay: 0.995}
  initial_q: 0
eval: {episodes: 20}
trials: 100
sweep:
  train.episodes: [300, 1000, 5000]
  learner.gamma: [0.95, 0.99]
