# The first gradient game with random payoffs
# From Wei and Luke, 2016.
gamma: 0.9
states:
  0:
    payoffs: [[{either: [1, -1]}, {either: [2, 0]}], [{either: [2, 0]}, {either: [4, 0]}]]
    next: [[1, 2], [2, 3]]
  1:
    payoffs: [[{either: [1, -1]}, {either: [2, 0]}], [{either: [2, 0]}, {either: [4, 0]}]]
    next: [[4, 5], [5, 6]]
  2:
    payoffs: [[{either: [2, 0]}, {either: [4, 0]}], [{either: [4, 0]}, {either: [8, 0]}]]
    next: [[7, 8], [8, 9]]
  3:
    payoffs: [[{either: [4, 0]}, {either: [8, 0]}], [{either: [8, 0]}, {either: [16, 0]}]]
    next: [[10, 11], [11, 12]]
  4:
    payoffs: [[{either: [32, 28]}, {either: [32, -32]}], [{either: [32, -32]}, {either: [32, 28]}]]
  5:
    payoffs: [[{either: [6, 0]}, {either: [3, -3]}], [{either: [3, -3]}, {either: [6, 0]}]]
  6:
    payoffs: [[{either: [8, 0]}, {either: [4, -4]}], [{either: [4, -4]}, {either: [8, 0]}]]
  7:
    payoffs: [[{either: [10, 0]}, {either: [5, -5]}], [{either: [5, -5]}, {either: [10, 0]}]]
  8:
    payoffs: [[{either: [12, 0]}, {either: [6, -6]}], [{either: [6, -6]}, {either: [12, 0]}]]
  9:
    payoffs: [[{either: [14, 0]}, {either: [7, -7]}], [{either: [7, -7]}, {either: [14, 0]}]]
  10:
    payoffs: [[{either: [16, 0]}, {either: [8, -8]}], [{either: [8, -8]}, {either: [16, 0]}]]
  11:
    payoffs: [[{either: [18, 0]}, {either: [9, -9]}], [{either: [9, -9]}, {either: [18, 0]}]]
  12:
    payoffs: [[{either: [20, 0]}, {either: [10, -10]}], [{either: [10, -10]}, {either: [20, 0]}]]
