# A game with a narrow peak in the payoffs of every state
# From Wei and Luke, 2016.
gamma: 0.9
states:
  0: {payoffs: [[5, 0, 0], [0, 3, 3], [0, 3, 4]], next: [[1, 2, 2], [2, 3, 3], [2, 3, 4]]}
  1: {payoffs: [[8, 0, 0], [0, 6, 6], [0, 6, 7]]}
  2: {payoffs: [[5, 0, 0], [0, 3, 3], [0, 3, 4]]}
  3: {payoffs: [[6, 0, 0], [0, 4, 4], [0, 4, 5]]}
  4: {payoffs: [[7, 0, 0], [0, 5, 5], [0, 5, 6]]}
