"""What each built-in algorithm and exploration policy takes, and what it can work with."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

#: The keys of each exploration policy.
EXPLORATIONS = {
    "epsilon_greedy": ("epsilon",),
    "softmax": ("temperature",),
    "ucb": ("confidence",),
    "lenient": ("moderation", "min_temperature"),
}
_GENERAL = ("epsilon_greedy", "softmax", "ucb")
_TRACES = ("alpha", "lambda_", "traces")


@dataclass(frozen=True)
class Algorithm:
    description: str
    keys: tuple[str, ...] = ("alpha",)  # besides those that every algorithm takes
    defaults: Mapping[str, Any] = field(default_factory=dict)  # these outrank a task's suggestions
    explorations: tuple[str, ...] = _GENERAL  # the first is the default
    whole_team: bool = False  # it needs two agents or more, and all of them
    offline: bool = True  # it can learn from actions that it did not choose
    tiles: bool = True  # all that it keeps is linear in the tiles

    @property
    def stores_policy(self) -> bool:
        return self.explorations == ("epsilon_greedy",)


BUILT_IN = {
    "q_learning": Algorithm("Q-learning; in a game, each agent learns on its own"),
    "sarsa": Algorithm("SARSA: the values of the policy that explores", offline=False),
    "expected_sarsa": Algorithm("SARSA, averaged over the next action", offline=False),
    "double_q": Algorithm("Double Q-learning: two tables, against the bias of the maximum"),
    "sarsa_lambda": Algorithm("SARSA(λ), with eligibility traces", _TRACES, offline=False),
    "q_lambda": Algorithm("Watkins's Q(λ), with traces that exploring cuts", _TRACES),
    "hysteretic": Algorithm(
        "Hysteretic Q-learning: slow to believe bad news", ("alpha", "beta"), {"alpha": 0.1}
    ),
    "distributed_q": Algorithm(
        "Lauer and Riedmiller's optimist, for deterministic games; no relation to Ray",
        keys=(),
        defaults={"initial_q": -1e6},
        explorations=("epsilon_greedy",),
        tiles=False,
    ),
    "recursive_fmq": Algorithm(
        "Recursive FMQ: trusts an action's best result as often as it recurs",
        keys=("alpha", "alpha_f", "alpha_g"),
        defaults={"alpha": 0.1, "epsilon": 0.05},
        explorations=("epsilon_greedy",),
        tiles=False,
    ),
    "lenient": Algorithm(
        "LMRL2: ignores bad news until an action has cooled",
        keys=("alpha", "theta", "max_temperature", "cooling", "diffusion"),
        defaults={"alpha": 0.04},
        explorations=("lenient", *_GENERAL),
        offline=False,
        tiles=False,
    ),
    "wolf_phc": Algorithm(
        "WoLF-PHC: a mixed policy that changes faster when it is losing",
        keys=("alpha", "delta_win", "delta_lose"),
        defaults={"alpha": 0.1},
        explorations=("epsilon_greedy",),
        tiles=False,
    ),
    "central_q": Algorithm("One Q-learner over the team's joint actions", whole_team=True),
    "joint_action": Algorithm(
        "Values of joint actions, weighed by a model of the other agents",
        defaults={"alpha": 0.1},
        whole_team=True,
        tiles=False,
    ),
    "vdn": Algorithm(
        "Value decomposition: the team's value is the sum of the agents'",
        defaults={"alpha": 0.05, "reward": "sum"},
        whole_team=True,
    ),
}
USERS_OWN = Algorithm("", ("alpha", "options"))
