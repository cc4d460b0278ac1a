# Steps to a near-optimal Taxi policy as workers are added, for each merge rule and for planning.
env: {id: Taxi-v4}
learner: {gamma: 0.99, alpha: 0.1, epsilon: 0.1}
train:
  steps: 6_000_000
  sync_every: 250
  stop: {score: 7.85}  # within 1% of the optimum
eval: {episodes: 0, every: 8000}  # exact scores are enough
trials: 9
sweep:
  method:
    uniform: {train.merge: uniform}
    visit_mean: {train.merge: visit_mean}
    visit_weighted: {train.merge: visit_weighted}
    planning: {train.planning: true, train.sync_every: auto, learner.epsilon: 0.01, eval.every: 200}
  train.workers: [1, 2, 4, 8, 16, 32]
