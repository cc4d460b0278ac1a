# A game with two best joint actions, and the penalty `k` for mixing them
# Claus and Boutilier, 1998.
parameters: {k: -100}
payoffs:
  - [10, 0, k]
  - [0, 2, 0]
  - [k, 0, 10]
