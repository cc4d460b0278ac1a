# A game whose best joint action lies between heavy penalties
# Claus and Boutilier, 1998.
payoffs:
  - [11, -30, 0]
  - [-30, 7, 6]
  - [0, 0, 5]
