# A game with two states and random moves between them; never ends
# From Wei and Luke, 2016.
gamma: 0.9
states:
  0:
    payoffs: [[0.5, 0.6], [0.6, 0.7]]
    next: &moves
      - [{0: 0.1, 1: 0.9}, {0: 0.1, 1: 0.9}]
      - [{0: 0.1, 1: 0.9}, {0: 0.9, 1: 0.1}]
  1:
    payoffs: [[0, 1], [0.5, 0]]
    next: *moves
