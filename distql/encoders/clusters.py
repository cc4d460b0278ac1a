"""Cells of any shape: an observation belongs to the nearest of some centres."""

import math

from distql.arrays import Floats, Ints
from distql.encoders.base import INVALID
from distql.encoders.bins import OTHER, Bins


class Clusters(Bins):
    """An axis of kind OTHER names the centre nearest to the observation that starts there."""

    columns: Ints  # [dimension], from the start of one agent's observation
    weights: Floats  # [dimension]
    centres: Floats  # [dimension, centre], times the weights
    distances: Floats  # [centre], scratch

    def digit(self, obs: Floats, agent: int, tiling: int, position: int) -> int:
        axis = self.axes[agent, position]
        if axis.kind != OTHER or axis.top == 0:
            return self.cell(obs, agent, position, 0.0)
        for centre in range(len(self.distances)):
            self.distances[centre] = 0.0
        for dimension in range(len(self.columns)):
            value = obs[agent, axis.column + self.columns[dimension]] * self.weights[dimension]
            for centre in range(len(self.distances)):
                self.distances[centre] += (value - self.centres[dimension, centre]) ** 2
        nearest, least = INVALID, math.inf
        for centre in range(len(self.distances)):
            if self.distances[centre] < least:
                nearest, least = centre, self.distances[centre]
        return nearest
