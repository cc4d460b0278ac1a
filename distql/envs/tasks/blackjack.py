"""Gymnasium's Blackjack, compiled."""

from distql.arrays import Floats
from distql.compiled import Random, jitable
from distql.envs.tasks.dynamics import Dynamics

_SUM, _SHOWING, _SOFT, _NATURAL = range(4)


@jitable
def _card(rng: Random) -> int:
    return min(rng.below(13) + 1, 10)


@jitable
def _with_card(total: float, soft: bool, card: int) -> tuple[float, bool]:
    """A hand is soft while it counts an ace as 11."""
    hard = total - 10 * soft + card
    soft = (soft or card == 1) and hard <= 11
    return hard + 10 * soft, soft


class Blackjack(Dynamics):
    """The deck is endless, so the dealer's hidden card can be drawn when it is turned."""

    natural: bool
    sab: bool

    state_size = 4

    def reset(self, state: Floats, rng: Random) -> None:
        state[_SHOWING] = _card(rng)
        self.hit(state, rng)
        self.hit(state, rng)
        state[_NATURAL] = state[_SUM] == 21

    def hit(self, state: Floats, rng: Random) -> None:
        state[_SUM], state[_SOFT] = _with_card(state[_SUM], state[_SOFT] > 0, _card(rng))
        state[_NATURAL] = False

    def step(self, state: Floats, action: int, rng: Random) -> tuple[float, bool]:
        if action:
            self.hit(state, rng)
            return -1.0 if state[_SUM] > 21 else 0.0, state[_SUM] > 21
        dealer, soft = _with_card(0.0, False, int(state[_SHOWING]))
        dealer, soft = _with_card(dealer, soft, _card(rng))
        if self.sab and state[_NATURAL] and dealer < 21:
            return 1.0, True
        while dealer < 17:
            dealer, soft = _with_card(dealer, soft, _card(rng))
        if dealer > 21 or state[_SUM] > dealer:
            return 1.5 if self.natural and not self.sab and state[_NATURAL] else 1.0, True
        return 0.0 if state[_SUM] == dealer else -1.0, True
