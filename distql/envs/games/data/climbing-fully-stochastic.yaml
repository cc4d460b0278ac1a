# Climbing with every payoff random, in its usual form
payoffs:
  - [{either: [10, 12]}, {either: [5, -65]}, {either: [8, -8]}]
  - [{either: [5, -65]}, {either: [14, 0]}, {either: [12, 0]}]
  - [{either: [5, -5]}, {either: [5, -5]}, {either: [10, 0]}]
