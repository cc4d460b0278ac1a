# A game of three steps, whose early payoffs point away from the best end
# From Wei and Luke, 2016.
gamma: 0.9
states:
  0: {payoffs: [[0, 1], [1, 2]], next: [[1, 2], [2, 3]]}
  1: {payoffs: [[0, 1], [1, 2]], next: [[4, 5], [5, 6]]}
  2: {payoffs: [[1, 2], [2, 3]], next: [[7, 8], [8, 9]]}
  3: {payoffs: [[2, 4], [4, 8]], next: [[10, 11], [11, 12]]}
  4: {payoffs: [[30, 0], [0, 30]]}
  5: {payoffs: [[3, 0], [0, 3]]}
  6: {payoffs: [[4, 0], [0, 4]]}
  7: {payoffs: [[5, 0], [0, 5]]}
  8: {payoffs: [[6, 0], [0, 6]]}
  9: {payoffs: [[7, 0], [0, 7]]}
  10: {payoffs: [[8, 0], [0, 8]]}
  11: {payoffs: [[9, 0], [0, 9]]}
  12: {payoffs: [[10, 0], [0, 10]]}
