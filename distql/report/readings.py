"""What a policy does at many observations at once."""

from typing import NamedTuple

import numpy as np

from distql.arrays import Floats, Ints
from distql.encoders.building import runs_user_code
from distql.envs.central import learners_view, own_actions
from distql.learning.planes import VISITS, Q
from distql.learning.policy import PREFERENCE, Policy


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
