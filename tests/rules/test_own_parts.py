"""Users' own rules and exploration policies. The examples in the docs run them compiled."""

from pathlib import Path

import pytest
from rules.bench import Bench

from distql.errors import ConfigError, UsageError
from distql.learning.exploration.building import build_exploration

SOURCE = """
import distql

class Scaled(distql.Rule):
    scale: float

    def update(self, team, step):
        team.table.move(step.state, distql.Q, step.action, step.reward * self.scale, 1.0)
        return 0.0

class Sized(Scaled):
    @classmethod
    def create(cls, shape, each=1):
        return cls(each * len(shape.agents))

class Idle(distql.Rule):
    pass

class Unmerged(Scaled):
    def planes(self, agent, q):
        return [q, distql.Plane("lowest", distql.Merge.OWN)]

class Merged(Unmerged):
    def merge(self, plane, old, values, weights):
        return values.min()

class Uniform(distql.Exploration):
    def weigh(self, team, agent, state, probs):
        probs[agent] = 1 / 3

class Leaning(distql.Exploration):
    epsilon: distql.Schedule
    towards: int = 0

    def weigh(self, team, agent, state, probs):
        epsilon = self.epsilon.value(team, agent, state, distql.ANY_ACTION)
        probs[agent] = epsilon / 3
        probs[agent, self.towards] += 1 - epsilon
"""
SCALED = {"algorithm": "own.py:Scaled", "options": {"scale": 2}}
LEANING = {"exploration": "own.py:Leaning", "epsilon": 0.75}


@pytest.fixture(autouse=True)
def own_file(in_scratch_folder):
    Path("own.py").write_text(SOURCE)


def test_options_may_differ_by_agent():
    bench = Bench(
        **SCALED, agents={"agent_1": {"algorithm": "own.py:Sized", "options": {"each": 5}}}
    )
    bench.joint_step(0, (0, 0), 1.0)
    assert (bench.cells(0)[0], bench.cells(0, agent=1)[0]) == (2, 10)


def test_an_exploration_policy_gets_its_schedule_and_options():
    bench = Bench(**LEANING, exploration_options={"towards": 2})
    assert bench.probs(0).tolist() == [0.25, 0.25, 0.5]
    with pytest.raises(UsageError, match="does not load"):
        build_exploration(bench.experiment.members, frozen=True)


def test_one_agents_policy_is_not_handed_the_teams_epsilon():
    bench = Bench(epsilon=0, agents={"agent_1": {"exploration": "own.py:Uniform"}})
    bench.cells(0)[0] = bench.cells(0, agent=1)[0] = 1
    assert (bench.probs(0)[0], bench.probs(0, agent=1)[0]) == (1, 1 / 3)


@pytest.mark.parametrize(
    ("learner", "key", "reason"),
    [
        (SCALED | {"options": {}}, "options.scale", "is required"),
        (SCALED | {"options": {"scale": 1, "scal": 1}}, "options.scal", "did you mean `scale`"),
        (SCALED | {"options": {"scale": "big"}}, "options.scale", "expected a number"),
        ({"algorithm": "own.py:Sized", "options": {"each": None}}, "options", "create raised"),
        ({"algorithm": "own.py:Idle"}, "algorithm", "needs a method `update`"),
        ({"algorithm": "own.py:Leaning"}, "algorithm", "subclass of distql.Rule"),
        (SCALED | {"algorithm": "own.py:Unmerged"}, "algorithm", "needs a `merge`"),
        (
            SCALED
            | {"algorithm": "own.py:Merged", "agents": {"agent_1": {"algorithm": "wolf_phc"}}},
            "agents",
            "own merge for plane 2",
        ),
        ({"exploration": "own.py:Leaning"}, "epsilon", "needs it"),
        (LEANING | {"temperature": 1}, "temperature", "no field"),
    ],
)
def test_mistakes_are_named(learner, key, reason):
    with pytest.raises(ConfigError, match=reason) as refusal:
        Bench(**learner)
    assert refusal.value.key == f"learner.{key}"
