# A game with a narrow peak in the chance of reaching the good state
# From Wei and Luke, 2016.
gamma: 0.9
states:
  0:
    next:
      - [{1: 0.5, 2: 0.5}, 2, 2]
      - [2, {1: 0.3, 2: 0.7}, {1: 0.3, 2: 0.7}]
      - [2, {1: 0.3, 2: 0.7}, {1: 0.4, 2: 0.6}]
  1: {actions: [2, 2], payoffs: [[10, 0], [0, 10]]}
  2: {actions: [2, 2], payoffs: [[0, 0], [0, 0]]}
