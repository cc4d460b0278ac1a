"""Each script here is `python SCRIPT ENV STEPS WIDTH EPSILON`, in its library's own environment.

WIDTH is how many copies of the environment step together. α = 1 suits Taxi, which is deterministic.
"""

import json
import sys

ENV, STEPS, WIDTH = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
ALPHA, GAMMA, EPSILON = 1.0, 0.99, float(sys.argv[4])


def report(steps, seconds, q):
    print(json.dumps({"rate": steps / seconds, "q": q.tolist()}))
