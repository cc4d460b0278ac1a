# LunarLander with tile coding and SARSA(λ). Needs the box2d extra.
env:
  id: LunarLander-v3
encoder:
  tilings: 16
  # Tiles are narrowest near the pad, where precision matters.
  0: {edges: [-1.0, -0.3, 0.0, 0.3, 1.0]}  # x
  1: {edges: [-0.2, 0.0, 0.15, 0.6, 1.6]}  # height
  2: {edges: [-1.2, -0.4, 0.0, 0.4, 1.2]}  # their rates
  3: {edges: [-1.5, -0.7, -0.25, 0.0, 0.6]}
  4: {edges: [-1.0, -0.25, 0.0, 0.25, 1.0]}  # angle
  5: {edges: [-1.2, -0.3, 0.0, 0.3, 1.2]}  # its rate
  6: keep  # whether each leg touches the ground
  7: keep
learner:
  algorithm: sarsa_lambda
  lambda: 0.95
  gamma: 0.995
  initial_q: 40  # mild optimism
  alpha: {schedule: linear, start: 0.1, end: 0.005, over: 2_300_000}
  epsilon: {schedule: linear, start: 0.02, end: 0.0, over: 2_000_000}
train:
  steps: 2_500_000
eval:
  episodes: 1000
