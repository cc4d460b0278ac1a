# A game where the best payoff now leads to the worst states; never ends
# From Wei and Luke, 2016.
gamma: 0.9
states:
  0: {payoffs: [[20, 10], [10, 15]], next: [[1, 0], [0, 2]]}
  1: {payoffs: [[0, -10], [-10, -5]], next: [[3, 0], [0, 1]]}
  2: {payoffs: [[10, 0], [0, 5]], next: [[3, 0], [0, 2]]}
  3: {payoffs: [[-10, -20], [-20, -15]], next: [[3, 2], [2, 1]]}
