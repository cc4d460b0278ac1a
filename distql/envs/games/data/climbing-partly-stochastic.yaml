# Climbing, where a lucky draw makes the middle look best
# Kapetanakis and Kudenko, 2002.
payoffs:
  - [11, -30, 0]
  - [-30, {either: [14, 0]}, 6]
  - [0, 0, 5]
