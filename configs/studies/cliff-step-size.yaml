# Does a step size by visits, boosted by large rewards, find the cliff's best path sooner?
env: {id: CliffWalking-v1}
learner: {gamma: 0.99, epsilon: 0.1}
train: {episodes: 3000, stop: {score: -13}}
eval: {every: 5, episodes: 0, max_episode_steps: 100}
trials: 100
sweep:
  - name: constant 0.1
    learner.alpha: 0.1
  - name: visits, boosted
    learner.alpha: {schedule: visits, rate: 0.1, end: 0.01, boost: {above: 5, factor: 2, limit: 0.5}}
  - name: visits
    learner.alpha: {schedule: visits, rate: 0.1, end: 0.01}
  - name: constant 1
    learner.alpha: 1
