# Do k-means cells learn Pendulum faster than an even grid?
env: {id: Pendulum-v1}
learner: {gamma: 0.98, alpha: 0.2, epsilon: 0.1, initial_q: 0}
train: {episodes: 3000, stop: {score: -400}}
eval: {every: 50, episodes: 10}
trials: 100
sweep:
  - name: grid of 10×10×10
    encoder: {bins: 10, tilings: 1}
  - name: 360 k-means cells
    encoder: {clusters: 360}
  - name: 100 k-means cells
    encoder: {clusters: 100}
  - name: the grid in 8 tilings
    encoder: {bins: 10, tilings: 8}
