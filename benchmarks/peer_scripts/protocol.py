"""Each script here is `python SCRIPT ENV STEPS WIDTH`, run in its library's own environment.

WIDTH is how many copies of the environment step together. The settings are the best that we found
for reaching Taxi's optimum, which is deterministic: α = 1, and little exploration.
"""

import json
import sys

ENV, STEPS, WIDTH = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
ALPHA, GAMMA, EPSILON = 1.0, 0.99, 0.05


def report(steps, seconds, q):
    print(json.dumps({"rate": steps / seconds, "q": q.tolist()}))
