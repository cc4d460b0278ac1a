# Climbing with every payoff random, as Matignon et al. (2012) have it
payoffs:
  - [{either: [10, 12]}, {either: [5, -65]}, {either: [8, -8]}]
  - [{either: [5, -65]}, {either: [14, 0]}, {either: [12, 0]}]
  - [{either: [8, -8]}, {either: [12, 0]}, {either: [10, 0]}]
