# Which rule for ε gets CartPole to 195 in the fewest episodes?
env: {id: CartPole-v1, max_episode_steps: 200}
encoder: {bins: [4, 4, 6, 6], low: [-2.4, -3, -0.21, -3], high: [2.4, 3, 0.21, 3], tilings: 1}
learner: {gamma: 0.99, alpha: 0.1, initial_q: 0}
train: {episodes: 5000, stop: {score: 195}}
eval: {every: 20, episodes: 20}
trials: 100
sweep:
  - name: fixed
    learner.epsilon: 0.1
  - name: linear
    learner.epsilon: {schedule: linear, start: 1, end: 0.01, over: 1000}
  - name: exponential
    learner.epsilon: {schedule: exponential, start: 1, end: 0.01, decay: 0.995}
  - name: spread
    learner.epsilon: {schedule: spread, start: 0.5, rate: 0.1, end: 0.01}
  - name: visits
    learner.epsilon: {schedule: visits, rate: 0.1, end: 0.01}
  - name: fixed, optimistic start
    learner: {epsilon: 0.1, initial_q: 100}
