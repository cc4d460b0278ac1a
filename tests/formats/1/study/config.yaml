env:
  id: climbing
  kwargs: {}
  wrappers: []
  max_episode_steps: -1
  compiled: auto
  shared_reward: true
learner:
  algorithm: q_learning
  gamma: 0.99
  alpha:
    schedule: visits
    start: 1.0
    end: 0.0
    rate: 1.0
    power: 0.6
    clock: visits
  initial_q: 0.0
  reward: own
  exploration: epsilon_greedy
  epsilon:
    schedule: linear
    start: 1.0
    end: 0.05
    over: 100.0
    clock: steps
  tables: own
train:
  steps: 200
  workers: 1
  cpus_per_worker: 1.0
  sync_every: auto
  mode: sync
  merge: visit_weighted
  planning: false
  snapshots: auto
  checkpoint_every: auto
  step_timeout: 300.0
  retries: 3
eval:
  episodes: 0
record: false
tensorboard: false
seed: 0
trials: 2
