"""An experiment: a config with every default settled, and the task that it names."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from distql.arrays import Records
from distql.compiled import Random
from distql.config.agent import AgentSettings
from distql.config.model import Config
from distql.encoders.base import Encoder
from distql.encoders.building import build_encoder
from distql.encoders.resolving import resolve_encoder
from distql.envs.central import learners_view
from distql.envs.frame import Frame
from distql.envs.opening import open_task
from distql.envs.task import Task
from distql.errors import ConfigError
from distql.learning.addressing import key_count
from distql.learning.clock import Clock
from distql.learning.distilling import distil
from distql.learning.exploration.base import Exploration
from distql.learning.exploration.building import build_exploration
from distql.learning.planes import Merge, Plane, Q
from distql.learning.planning.scouting import Scout
from distql.learning.policy import Policy
from distql.learning.potentials import build_shaping
from distql.learning.rules.base import Rule, TeamShape
from distql.learning.rules.building import build_rule
from distql.learning.schedules import Schedule
from distql.learning.store import Layout, Rows, Store
from distql.learning.team import Team, allocate_seats
from distql.storage import tensorboard
from distql.training import planning
from distql.training.offline import training_task

_DEFAULT_COMPILED_STEPS = 10_000_000
_DEFAULT_PYTHON_STEPS = 300_000
_EVALUATIONS_WHEN_STOPPING = 20


def resolve(config: Config, task: Task, trained_on: Task) -> Config:
    """Every default spelt out, so that the result gives this same experiment again."""
    defaults = trained_on.defaults
    if config.train.planning:
        defaults = planning.with_own_defaults(defaults)
    train, evaluation = config.train, config.eval
    if not train.budget:
        steps = _DEFAULT_COMPILED_STEPS if trained_on.compiled else _DEFAULT_PYTHON_STEPS
        train = train.model_copy(update=defaults.get("train") or {"steps": steps})
    if train.stop and not evaluation.every:
        every = max(train.budget // _EVALUATIONS_WHEN_STOPPING, 1)
        evaluation = evaluation.model_copy(update={"every": every})
    if not (task.compiled or evaluation.model_fields_set & {"episodes", "max_steps"}):
        share = {"max_steps" if train.steps else "episodes": max(train.budget // 5, 1)}
        evaluation = evaluation.model_copy(update=share)
        evaluation = evaluation.model_copy(update={"episodes": min(evaluation.episodes, 100)})
    if train.stop and train.stop.score == "solved" and task.threshold is None and not task.model:
        raise ConfigError("train.stop.score", "this environment has no threshold; give a number")
    if config.eval.episodes == 0 and evaluation.every and not task.model:
        raise ConfigError("eval.episodes", "cannot be 0 if the run is evaluated along the way")
    learner = config.learner.with_defaults(defaults.get("learner", {})).resolved(train)
    encoder = resolve_encoder(config.encoder, task)
    settled = {"train": train, "eval": evaluation, "learner": learner, "encoder": encoder}
    data = config.data and config.data.with_defaults(defaults.get("data", {}))
    return config.model_copy(update=settled | {"env": task.settings, "data": data})


class Experiment:
    """Making one raises `ConfigError` for any setting that does not suit the task."""

    #: The compiled loop, once a worker in this process has looked it up.
    loop: Callable[..., int] | None = None

    def __init__(self, config: Config, task: Task | None = None) -> None:
        if config.tensorboard:
            tensorboard.require_installed()
        self.task = task or open_task(config.env, config.seed)
        self.trained_on = training_task(self.task, config)
        self.config = resolve(config, self.task, self.trained_on)
        self.central = self.config.learner.central
        self.members: list[AgentSettings] = self.config.learner.members(self.task.interface.agents)
        self._view = learners_view(self.task.interface, self.central)
        encoder = self._new_encoder()
        self._shape = TeamShape(
            self.task.interface.agents,
            self._view[1],
            encoder.tilings(),
            key_count(encoder.radices, 1),
            offline=self.trained_on is not self.task,
        )
        self.why_not_planning = planning.obstacle(self.config, self._shape)
        if self.config.train.planning and self.why_not_planning:
            raise ConfigError("train.planning", self.why_not_planning)
        self.layout = self._lay_out(encoder, self.idle_rule)
        build_shaping(self.config.shaping, self.task)

    @property
    def is_lone(self) -> bool:
        """Whether a merge would change nothing, so that rounds may end anywhere."""
        return self.config.train.workers == 1 and not self.config.train.planning

    def with_seed(self, seed: int) -> "Experiment":
        """Cheap, unless the task itself is drawn from the seed: then make a new experiment."""
        assert not self.task.drawn_from_seed
        _ = self._exploration, self._alpha, self._seats, self.idle_rule  # for all the copies
        other = object.__new__(Experiment)  # `copy` would go by `__getstate__`
        vars(other).update(vars(self), config=self.config.model_copy(update={"seed": seed}))
        return other

    def __getstate__(self) -> dict:
        """Parts may be of a user's class, which a worker must load for itself."""
        return {
            key: value
            for key, value in vars(self).items()
            if key != "loop" and not isinstance(value, Exploration | Rule)
        }

    def new_rule(self) -> Rule:
        train = self.config.train
        if train.planning:
            return Scout.create(planning.longest_round(train))
        return build_rule(self.members, self._shape)

    @cached_property
    def idle_rule(self) -> Rule:
        """One that never learns, to read and merge tables with."""
        return self.new_rule()

    def new_team(self, frame: Frame, seed: int, store: Store) -> Team:
        return Team(
            frame,
            store.table(self._new_encoder(), frozen=False),
            self.new_rule(),
            self._exploration,
            build_shaping(self.config.shaping, self.task),
            self._alpha,
            Clock.start(self.config.train.workers),
            Random.seeded(seed),
            self._seats.copy(),
            np.zeros(frame.mask.shape),
        )

    def policy(self, table: Rows | None = None) -> Policy:
        """The policy of a learned table, or of one that has learned nothing."""
        layout = self.layout
        table = table or Store(layout).read(np.zeros(0, np.int64))
        if self.config.train.planning:  # workers rank actions by hope, and the policy by Q
            rows = distil(Rule(), layout, table, only_tried=True)
        else:
            rows = distil(self.idle_rule, layout, table, only_tried=self._shape.offline)
        initial_q = [planes[Q].initial for planes in layout.planes]
        return Policy(self.task.interface, self.config.encoder, self.central, initial_q, rows)

    def _new_encoder(self) -> Encoder:
        return build_encoder(self.config.encoder, *self._view)

    def _lay_out(self, encoder: Encoder, rule: Rule) -> Layout:
        visits = Plane("visits", Merge.COUNT)
        planes = [
            [visits, *rule.planes(agent, Plane("q", Merge.VALUE, member.initial_q))]
            for agent, member in enumerate(self.members)
        ]
        if self.config.learner.tables == "shared":
            observed, counts = self._view
            if not all(own == [own[0]] * len(own) for own in (planes, observed, counts)):
                problem = "agents can share a table only if their spaces and rules are the same"
                raise ConfigError("learner.tables", problem)
            planes = planes[:1]
        return Layout(encoder.radices, planes, max(self._view[1]))

    @cached_property
    def _exploration(self) -> Exploration:
        return build_exploration(self.members)

    @cached_property
    def _alpha(self) -> Schedule:
        return Schedule.create([member.alpha for member in self.members])

    @cached_property
    def _seats(self) -> Records:
        agents = len(self.task.interface.agents)
        seats = allocate_seats(len(self.members))
        for seat, member in zip(seats, self.members, strict=True):
            seat.gamma = member.gamma
            if self.central:  # its own reward is already the team's
                seat.own_share = (
                    1 / (agents * self.task.team_share) if member.reward == "mean" else 1
                )
            else:
                shares = {"own": (1, 0), "sum": (0, self.task.team_share), "mean": (0, 1 / agents)}
                seat.own_share, seat.team_share = shares[member.reward]
        return seats
