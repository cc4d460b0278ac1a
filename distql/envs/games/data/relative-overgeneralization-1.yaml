# A game whose best state is reached by one joint action only
# From Wei and Luke, 2016.
gamma: 0.9
states:
  0: {next: [[1, 2, 2], [2, 3, 3], [2, 3, 4]]}
  1: {actions: [2, 2], payoffs: [[5, 0], [0, 5]]}
  2: {actions: [2, 2], payoffs: [[0, 0], [0, 0]]}
  3: {actions: [2, 2], payoffs: [[3, 0], [0, 3]]}
  4: {actions: [2, 2], payoffs: [[4, 0], [0, 4]]}
