"""Potential-based reward shaping (Ng, Harada and Russell, 1999): F = γ·Φ(s') - Φ(s)."""

from distql.arrays import Floats
from distql.compiled import Part


class Shaping(Part):
    """Φ = 0 everywhere, which shapes nothing."""

    def potential(self, obs: Floats, agent: int) -> float:
        return 0.0

    def shapes(self) -> bool:
        return False
