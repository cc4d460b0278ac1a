"""What a policy does at many observations at once."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from distql.arrays import Floats, Ints
from distql.encoders.building import runs_user_code, spans
from distql.envs.central import by_agent, learners_view, own_actions
from distql.learning.planes import VISITS, Q
from distql.learning.policy import PREFERENCE, Policy

_SAMPLE = 20_000


class Reading(NamedTuple):
    q: Floats  # [observation, action]; NaN for an action never tried
    action: Ints  # the greedy one
    value: Floats  # its Q; NaN for a state never acted in
    visits: Floats


def can_be_read(policy: Policy) -> bool:
    """Whether an observation alone decides the state, by distql's own code."""
    return not (runs_user_code(policy.encoder) or policy.new_encoder().has_memory())


def read(policy: Policy, learner: int, observations: np.ndarray) -> Reading:
    """Masks are not saved, so where there are any, only a tried action is known to be legal."""
    count = learners_view(policy.interface, policy.central)[1][learner]
    found = policy.look_up(learner, observations)[:, :, :count]
    tried, ranking = found[:, VISITS] > 0, found[:, PREFERENCE]
    if policy.interface.has_masks:
        ranking = np.where(tried, ranking, -np.inf)
    action, visits = ranking.argmax(axis=1), found[:, VISITS].sum(axis=1)
    value = np.where(visits > 0, found[np.arange(len(found)), Q, action], np.nan)
    return Reading(np.where(tried, found[:, Q], np.nan), action, value, visits)


class Region:
    """The observations that a learner's encoder tells apart."""

    def __init__(self, policy: Policy, learner: int) -> None:
        self.dimensions = observed = learners_view(policy.interface, policy.central)[0][learner]
        each = (spans(policy.encoder, observed[own]) for own in by_agent(observed))
        #: Of each dimension that varies, is not dropped, and has ends.
        self.spans = {
            column: span
            for column, span in enumerate(chain.from_iterable(each))
            if span and 0 < span[1] - span[0] < 1e12
        }
        self.origin = np.array([np.clip(0, d.low, d.high) for d in observed], float)

    def points(self, dimension: int, most: int) -> Floats:
        """Evenly spaced."""
        low, high = self.spans[dimension]
        if self.dimensions[dimension].whole:
            return np.unique(np.linspace(low, high, int(np.clip(high - low + 1, 2, most))).round())
        return low + (np.arange(most) + 0.5) * (high - low) / most

    def sample(self) -> Floats:
        """The same random observations each time."""
        rng = np.random.default_rng(0)
        observations = np.tile(self.origin, (_SAMPLE // max(len(self.origin) // 16, 1), 1))
        for dimension in self.spans:
            observations[:, dimension] = rng.choice(self.points(dimension, 120), len(observations))
        return observations


def is_tiled(policy: Policy) -> bool:
    """Then a row of the table holds a tile's weights, and Q is the mean of several."""
    return bool(policy.encoder and (policy.encoder.tilings or 1) > 1)


def tried_values(policy: Policy) -> Floats:
    """Q of every state and action that was tried; under tile coding, of a sample."""
    if not is_tiled(policy):
        values = policy.rows.cells[:, Q][policy.rows.cells[:, VISITS] > 0]
    elif can_be_read(policy):
        learners = range(len(policy.initial_q))
        values = np.concatenate(
            [read(policy, n, Region(policy, n).sample()).q.ravel() for n in learners]
        )
    else:
        values = np.zeros(0)
    return values[np.isfinite(values)]


def action_names(policy: Policy, learner: int) -> list[str]:
    """As the environment takes them. A central learner's are one for each agent."""
    actions = policy.interface.actions
    if not policy.central:
        return [numbers_label(action) for action in actions[learner]]
    return [
        ",".join(numbers_label(own[choice]) for own, choice in zip(actions, joint, strict=True))
        for joint in own_actions(policy.interface.action_counts)
    ]


def numbers_label(values: object) -> str:
    numbers = np.ravel(np.asarray(values)).tolist()
    return ",".join(f"{n:g}" if isinstance(n, float) else f"{n:d}" for n in numbers)
