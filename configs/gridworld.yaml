# A 4×4 grid with three traps and a treasure. The best return is 5.
env:
  id: gridworld
  kwargs:
    map: |
      S...
      .X.X
      ...X
      ...G
learner:
  gamma: 0.9
  alpha: 0.1
  epsilon: {schedule: exponential, start: 1.0, end: 0.01, decay: 0.995}
train:
  episodes: 1000
eval:
  episodes: 1000
