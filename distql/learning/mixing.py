"""Teams that mix several kinds of rule or of exploration."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from distql.arrays import Bools
from distql.errors import ConfigError

#: Each further kind in one team lengthens the compilation.
MOST_KINDS = 8


def groups_of(kinds: Sequence[Any]) -> list[tuple[int, Bools]]:
    """For each distinct kind, the first agent that has it, and whether each agent does."""
    firsts = np.array([kinds.index(kind) for kind in kinds])
    groups = [(first, firsts == first) for first in dict.fromkeys(firsts.tolist())]
    if len(groups) > MOST_KINDS:
        raise ConfigError("learner.agents", f"a team can mix at most {MOST_KINDS} kinds of learner")
    return groups
