"""The keys that say how one agent learns."""

from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue, field_validator, model_serializer, model_validator

from distql import references
from distql.config.algorithms import BUILT_IN, EXPLORATIONS, USERS_OWN, Algorithm
from distql.config.base import NonNegative, Number, Positive, Reference, Settings, Share
from distql.config.schedules import Scheduled, ScheduleSettings
from distql.errors import suggestion

Rate = Annotated[Positive, Field(le=1)]


def _by_default(**shape: Any) -> Any:
    return Field(default_factory=lambda: ScheduleSettings(**shape))


class AgentSettings(Settings):
    """How one agent learns. Only the keys in `model_fields_set` count as chosen."""

    algorithm: Reference = "q_learning"
    """The update rule: a name from `distql list`, or your own as `file.py:Class`."""
    gamma: Share = 0.99
    """The discount."""
    alpha: Scheduled = _by_default(schedule="visits", power=0.6)
    """The step size. By default N^-0.6, where N counts visits to the state and action; most
    algorithms for games have a constant one."""
    initial_q: Number = 0.0
    """Where values start. A high one is optimistic. `distributed_q` starts at -1,000,000."""
    reward: Literal["own", "sum", "mean"] = "own"
    """What each agent learns from. A shared reward counts once in the sum."""
    exploration: Reference = "epsilon_greedy"
    """`epsilon_greedy`, `softmax`, `ucb`, `lenient`, or your own as `file.py:Class`. Giving
    one's key, such as `temperature`, is enough to choose it."""
    epsilon: Scheduled = _by_default(schedule="linear", end=0.05)
    """The chance of a random action. By default it falls from 1 to 0.05 over half the budget."""
    temperature: Scheduled = _by_default(schedule="exponential", start=10.0, end=0.01)
    """`softmax`: τ, in units of reward. By default from 10 to 0.01 over half the budget."""
    confidence: NonNegative = 1.0
    """`ucb`: the weight c of the bonus c·√(ln N(s)/N(s,a)), in units of reward."""
    lambda_: Share = Field(0.8, alias="lambda")
    """`sarsa_lambda`, `q_lambda`: traces fade by γλ a step."""
    traces: Literal["replacing", "accumulating"] = "replacing"
    """`sarsa_lambda`, `q_lambda`: whether coming back to a state replaces its trace."""
    beta: Scheduled = _by_default(schedule="constant", start=0.01)
    """`hysteretic`: the step size for a negative error. By default a tenth of `alpha`."""
    alpha_f: Rate = 0.001
    """`recursive_fmq`: the step size of the frequency of an action's best result."""
    alpha_g: Rate = 0.3
    """`recursive_fmq`: the step size with which that frequency passes back to earlier states."""
    theta: Positive = 1.0
    """`lenient`: bad news counts with probability 1 - exp(-1/(θ·T)). A written game without loops
    suggests 1,000,000."""
    max_temperature: Positive = 50.0
    """`lenient`: where each action's temperature T starts."""
    cooling: Rate = 0.995
    """`lenient`: what T is multiplied by at each visit."""
    diffusion: Share = 0.1
    """`lenient`: the share of T that comes from the next state."""
    moderation: Positive = 1.0
    """`lenient` exploration: the softmax's τ as a multiple of the state's mean T."""
    min_temperature: NonNegative = 2.0
    """`lenient` exploration: below this mean T, the choice is greedy."""
    delta_win: Scheduled = _by_default(schedule="constant", start=0.003)
    """`wolf_phc`: the policy's step while it is winning."""
    delta_lose: Scheduled = _by_default(schedule="constant", start=0.006)
    """`wolf_phc`: its step while it is losing. By default twice `delta_win`."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """Arguments for your own update rule."""
    exploration_options: dict[str, JsonValue] = Field(default_factory=dict)
    """Arguments for your own exploration policy."""

    @model_validator(mode="before")
    @classmethod
    def _null_is_left_out(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = {field.alias or name for name, field in cls.model_fields.items()}
        return {key: value for key, value in given.items() if value is not None or key not in known}

    @field_validator("algorithm", "exploration")
    @classmethod
    def _known(cls, name: Any, info: Any) -> Any:
        known = BUILT_IN if info.field_name == "algorithm" else EXPLORATIONS
        if isinstance(name, str) and ":" not in name and name not in known:
            if hint := suggestion(name, known):
                raise ValueError(f"there is no {info.field_name} {name!r:.60}{hint}")
            raise ValueError(f"expected {', '.join(known)} or file.py:Class")
        return name

    @field_validator("alpha", "epsilon", "beta", "delta_win", "delta_lose")
    @classmethod
    def _at_most_one(cls, schedule: ScheduleSettings) -> ScheduleSettings:
        if schedule.highest > 1:
            raise ValueError("must stay between 0 and 1")
        return schedule

    @field_validator("epsilon", "temperature", "delta_win", "delta_lose")
    @classmethod
    def _unboosted(cls, schedule: ScheduleSettings) -> ScheduleSettings:
        if schedule.boost:
            raise ValueError("only `alpha` and `beta` take a `boost`")
        return schedule

    @model_serializer(mode="wrap")
    def _chosen_keys_only(self, serialise: Any) -> Any:
        chosen = {key.rstrip("_") for key in self.model_fields_set}
        return {key: value for key, value in serialise(self).items() if key in chosen}

    @property
    def traits(self) -> Algorithm:
        return BUILT_IN.get(self.algorithm, USERS_OWN)

    @property
    def name(self) -> str:
        return references.name_of(self.algorithm).rpartition(":")[2]
