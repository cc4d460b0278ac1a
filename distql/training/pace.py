"""How long rounds are. This depends on the config and on counts, and never on time.

Early on the table changes fast, and long rounds would have the workers repeat each other. Later,
short ones would only cost merges. So a round is a share of the steps that each worker has taken.
"""

from distql.learning.store import UNLIMITED
from distql.training import planning
from distql.training.experiment import Experiment
from distql.training.ledger import Ledger

_MOST_ROWS_PER_PUSH = 250_000
_FEWEST_ROUNDS = 50
#: Beyond this many workers, it is the server's capacity that sets the shortest round.
_CROWD = 32
_FEWEST_ROUNDS_IN_A_CROWD = 400
#: Steps that take as long as the server needs for one push, twice over.
_COMPILED_STEPS_PER_PUSH, _PYTHON_STEPS_PER_PUSH = 40_000, 100


def next_interval(experiment: Experiment, ledger: Ledger) -> int:
    """Steps per worker until the next merge."""
    train = experiment.config.train
    if train.sync_every != "auto":
        return train.sync_every
    if experiment.is_lone:
        return UNLIMITED
    taken = sum(ledger.steps) // train.workers
    shortest, share = _shortest_and_share(experiment, ledger)
    interval = max(shortest, int(taken * share))
    if train.planning:
        return min(interval, planning.longest_round(train))
    if ledger.last_rows > _MOST_ROWS_PER_PUSH:
        interval = min(interval, ledger.interval)
    expected = train.steps or train.budget * max(sum(ledger.steps), 1) // max(
        sum(ledger.episodes), 1
    )
    quota = expected // train.workers
    interval = min(interval, quota // _FEWEST_ROUNDS)
    if len(experiment.members) == 1:
        # In a round, values spread only as far as one worker carries them: more need more rounds.
        interval = min(interval, max(quota // (_FEWEST_ROUNDS * (train.workers - 1)), shortest))
    if train.workers > _CROWD:
        compiled = experiment.trained_on.compiled
        per_push = _COMPILED_STEPS_PER_PUSH if compiled else _PYTHON_STEPS_PER_PUSH
        interval = max(interval, min(train.workers * per_push, quota // _FEWEST_ROUNDS_IN_A_CROWD))
    return max(interval, 1)


def _shortest_and_share(experiment: Experiment, ledger: Ledger) -> tuple[int, float]:
    if experiment.config.train.planning:
        return 10, 1 / 64
    if len(experiment.members) > 1:
        # Copies of a team that run apart for long settle on different conventions.
        return 5, 1 / 64 if ledger.last_greedy_changes else 1 / 16
    return 100, 1 / 4 if experiment.trained_on.compiled else 1 / 16


def split(total: int, parts: int) -> list[int]:
    return [total // parts + (part < total % parts) for part in range(parts)]
