# How the number of workers and the merge interval change a hysteretic team's coordination.
learner: {algorithm: hysteretic, alpha: 0.1, beta: 0.01}
train:
  steps: 32_000  # over all workers, so every variant sees as many plays
eval: {episodes: 0}
trials: 100
sweep:
  game:
    penalty -100:
      env: {id: penalty, kwargs: {k: -100}}
    partly stochastic:
      env.id: climbing-partly-stochastic
  train.workers: [1, 2, 8, 32]
  train.sync_every: [auto, 100, 500, 16_000]  # the last merges only once, at the end
skip:  # one worker has nothing to merge
  - {train.workers: 1, train.sync_every: [100, 500, 16_000]}
