"""The `learner` section."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, field_validator, model_serializer, model_validator

from distql import references
from distql.config.algorithms import BUILT_IN, EXPLORATIONS, USERS_OWN, Algorithm
from distql.config.base import NonNegative, Number, Positive, Reference, Settings, Share
from distql.config.schedules import Scheduled, ScheduleSettings
from distql.config.training import TrainSettings
from distql.errors import ConfigError, suggestion

#: Each built-in algorithm, with the line that `distql list` prints.
ALGORITHMS = {name: algorithm.description for name, algorithm in BUILT_IN.items()}

_COMMON_KEYS = ("algorithm", "exploration", "gamma", "initial_q", "reward")
#: A user's exploration policy gets these only if they are given beside it.
OFFERED_SCHEDULES = ("epsilon", "temperature")
#: Keys that default to a multiple of another.
_MULTIPLES = {"beta": ("alpha", 0.1), "delta_lose": ("delta_win", 2.0)}
#: Options mean something only to the class that they were written for.
_OPTIONS_OF = {"options": "algorithm", "exploration_options": "exploration"}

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

    def _chosen(self) -> dict[str, Any]:
        keys = self.model_fields_set & AgentSettings.model_fields.keys()
        return {key: value for key, value in self if key in keys}

    def _exploration(self) -> Any:
        """The one that was named, or else the one whose key was given, or else the default."""
        if "exploration" in self.model_fields_set:
            return self.exploration
        return self._implied_exploration() or self.traits.explorations[0]

    def _implied_exploration(self) -> str | None:
        given = self.model_fields_set
        return next((name for name, keys in EXPLORATIONS.items() if given & {*keys}), None)

    def _keys_in_use(self) -> tuple[str, ...]:
        users_own = ("exploration_options", *OFFERED_SCHEDULES)
        return *_COMMON_KEYS, *self.traits.keys, *EXPLORATIONS.get(self._exploration(), users_own)

    def _inheriting(self, team: "AgentSettings") -> Self:
        """With those of the team's keys that this agent leaves out and has a use for."""
        own, offered = self._chosen(), team._chosen()
        own.setdefault("algorithm", team.algorithm)
        traits = BUILT_IN.get(own["algorithm"], USERS_OWN)
        theirs = offered.get("exploration") or team._implied_exploration()
        suits = theirs in traits.explorations or not (theirs == "lenient" or traits.stores_policy)
        default = theirs if theirs and suits else traits.explorations[0]
        own.setdefault("exploration", self._implied_exploration() or default)
        agent = self.model_copy(update=own)
        for options, owner in _OPTIONS_OF.items():
            if own[owner] != getattr(team, owner):
                offered.pop(options, None)
        if own["exploration"] not in (*EXPLORATIONS, team.exploration):
            offered = {key: value for key, value in offered.items() if key not in OFFERED_SCHEDULES}
        usable = {key: offered[key] for key in agent._keys_in_use() if key in offered}
        return agent.model_copy(update=usable | own)

    def _completed(self, suggested: dict[str, Any]) -> Self:
        """With every key in use chosen: by the user, the algorithm, the task, or in general."""
        own = AgentSettings.model_validate(self.traits.defaults)._chosen()
        fixed = {"algorithm": self.algorithm, "exploration": self._exploration()}
        known = suggested | own | self._chosen() | fixed
        keys = self._keys_in_use()
        if fixed["exploration"] not in EXPLORATIONS:
            keys = tuple(k for k in keys if k not in OFFERED_SCHEDULES or k in self._chosen())
        values = {key: known.get(key, getattr(self, key)) for key in keys}
        for key, (base, factor) in _MULTIPLES.items():
            if key in keys and key not in self.model_fields_set:
                values[key] = values[base].scaled(factor, most=1.0)
        return self.model_copy(update=values)

    def _check(self, place: str) -> None:
        exploration, traits = self._exploration(), self.traits
        if exploration not in traits.explorations:
            key = "exploration"
            if key not in self.model_fields_set:
                key = next(k for k in EXPLORATIONS[exploration] if k in self.model_fields_set)
            if exploration == "lenient":
                raise ConfigError(
                    f"{place}.{key}", "needs the temperatures of `algorithm: lenient`"
                )
            if traits.stores_policy:
                problem = f"{self.name} stores a policy, and explores around it only by `epsilon`"
                raise ConfigError(f"{place}.{key}", problem)
        for key in sorted(self._chosen().keys() - self._keys_in_use()):
            raise ConfigError(f"{place}.{key.rstrip('_')}", self._why_unused(key))
        full = self._completed({})
        for small, large in ("beta", "alpha"), ("delta_win", "delta_lose"):
            if small in traits.keys and getattr(full, small).highest > getattr(full, large).highest:
                raise ConfigError(f"{place}.{small}", f"cannot be larger than `{large}`")
        if self.algorithm == "vdn" and full.reward == "own":
            raise ConfigError(f"{place}.reward", "vdn learns from the team's: `sum` or `mean`")

    def _why_unused(self, key: str) -> str:
        if key in _OPTIONS_OF:
            return f"only your own `{_OPTIONS_OF[key]}: file.py:Class` takes these"
        for name, keys in EXPLORATIONS.items():
            if key in keys:
                current = references.name_of(self._exploration())
                return f"belongs to `exploration: {name}`, and {current} has no use for it"
        owners = [name for name, algorithm in BUILT_IN.items() if key in algorithm.keys]
        hint = f"; it belongs to {' and '.join(owners)}" if len(owners) <= 2 else ""
        return f"{self.name} has no use for it{hint}"

    def _timed(self, train: TrainSettings, place: str) -> Self:
        changes = {}
        for key, value in self._chosen().items():
            if isinstance(value, ScheduleSettings):
                try:
                    changes[key] = value.resolved(train.unit, train.budget, train.workers)
                except ValueError as error:
                    raise ConfigError(f"{place}.{key}", str(error)) from None
        return self.model_copy(update=changes)


class LearnerSettings(AgentSettings):
    tables: Literal["own", "shared"] = "own"
    """Whether each agent has its own table."""
    agents: dict[str, AgentSettings] = Field(default_factory=dict)
    """For each agent that differs, by name, the keys that do."""

    @model_validator(mode="after")
    def _check_team(self) -> Self:
        self._check("learner")
        for name, overrides in self.agents.items():
            agent, place = overrides._inheriting(self), f"learner.agents.{name}"
            if self.central:
                raise ConfigError(place, "central_q is one learner, with one set of settings")
            for one, other in (agent, self), (self, agent):
                if one.traits.whole_team and one.algorithm != other.algorithm:
                    problem = f"{one.name} is for a whole team, and cannot mix with {other.name}"
                    raise ConfigError(f"{place}.algorithm", problem)
            agent._check(place)
        return self

    @property
    def central(self) -> bool:
        """Whether one learner picks the joint action."""
        return self.algorithm == "central_q"

    def describe(self) -> str:
        others = {name: own._inheriting(self).name for name, own in self.agents.items()}
        differing = [f"{agent}: {name}" for agent, name in others.items() if name != self.name]
        return f"{self.name} ({', '.join(differing)})" if differing else self.name

    def with_defaults(self, defaults: dict[str, Any]) -> Self:
        """With every key in use chosen. `defaults` are the task's suggestions."""
        suggested = AgentSettings.model_validate(defaults)._chosen()
        agents = {
            name: own._inheriting(self)._completed(suggested) for name, own in self.agents.items()
        }
        team = {"tables": self.tables} | ({"agents": agents} if agents else {})
        return self._completed(suggested).model_copy(update=team)

    def resolved(self, train: TrainSettings) -> Self:
        """With every default spelt out, for a budget that is known."""
        team = self.with_defaults({})._timed(train, "learner")
        agents = {n: own._timed(train, f"learner.agents.{n}") for n, own in team.agents.items()}
        return team.model_copy(update={"agents": agents}) if agents else team

    def members(self, agents: Sequence[str]) -> list[AgentSettings]:
        """Each learner's own settings, once these are resolved."""
        for name in self.agents.keys() - set(agents):
            hint = suggestion(name, agents) or f"; the agents are {', '.join(agents):.200}"
            raise ConfigError(f"learner.agents.{name}", f"no such agent{hint}")
        return [self] if self.central else [self.agents.get(name, self) for name in agents]
