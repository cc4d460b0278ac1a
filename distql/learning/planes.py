"""A row of the table holds several planes, each with one number for each action."""

from enum import IntEnum
from typing import NamedTuple

#: Every learner's first two planes. Its own follow.
VISITS, Q = 0, 1


class Merge(IntEnum):
    """How the server combines the workers' copies of a plane."""

    VALUE = 0  # by `train.merge`; written with `Table.move`
    COUNT = 1  # the increments add up; written with `Table.add`
    MAXIMUM = 2  # the largest wins; this and the rest are written with `Table.put`
    LEADER = 3  # the whole row comes from the first worker whose row holds the largest number
    OWN = 4  # by the rule's own `merge` method


class Plane(NamedTuple):
    name: str
    merge: Merge
    initial: float = 0.0
