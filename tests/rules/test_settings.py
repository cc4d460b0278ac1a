import pytest
from support import experiment

from distql.config.algorithms import BUILT_IN
from distql.config.learner import LearnerSettings
from distql.config.reading import Source
from distql.errors import ConfigError
from distql.learning.rules.base import TeamShape
from distql.learning.rules.building import build_rule
from distql.training.experiment import Experiment

MIXED = {"alpha": 0.2, "temperature": 3, "agents": {"agent_1": {"algorithm": "wolf_phc"}}}


def second(**keys):
    return {"agents": {"agent_1": keys}}


@pytest.mark.parametrize("learner", [*({"algorithm": name} for name in BUILT_IN), MIXED], ids=str)
def test_resolved_settings_read_back_unchanged(learner):
    first = experiment("climbing", learner=learner).config
    again = Experiment(Source.of(first.as_data()).validate()).config
    assert again.as_data() == first.as_data()
    assert dict(again.learner) == dict(first.learner)


def test_an_agent_inherits_the_keys_that_it_can_use():
    config = experiment("climbing", learner=MIXED).config
    wolf = config.as_data()["learner"]["agents"]["agent_1"]
    assert (wolf["alpha"], wolf["exploration"], wolf["delta_lose"]) == (
        0.2,
        "epsilon_greedy",
        0.006,
    )
    assert "temperature" not in wolf and config.learner.exploration == "softmax"
    assert config.learner.describe() == "q_learning (agent_1: wolf_phc)"


def test_the_user_outranks_the_algorithm_which_outranks_the_task():
    suggested = {"gamma": 0.9, "alpha": 0.7, "initial_q": 5, "epsilon": 0.4}
    given = {"epsilon": 0.2, "beta": None} | second(algorithm="distributed_q")
    team, optimist = (
        LearnerSettings(**given).with_defaults(suggested).members(["agent_0", "agent_1"])
    )
    assert (team.gamma, team.alpha.start, team.initial_q, team.epsilon.start) == (0.9, 0.7, 5, 0.2)
    assert (optimist.gamma, optimist.initial_q, optimist.epsilon.start) == (0.9, -1e6, 0.2)
    assert "alpha" not in optimist.model_dump()


@pytest.mark.parametrize(
    ("learner", "key", "reason"),
    [
        ({"algorithm": "histeretic"}, "algorithm", "did you mean `hysteretic`"),
        ({"exploration": "thompson"}, "exploration", "softmax, ucb"),
        ({"lambda": 0.5}, "lambda", "belongs to sarsa_lambda and q_lambda"),
        ({"lamda": 0.5}, "lamda", "did you mean `lambda`"),
        ({"algorithm": "distributed_q", "alpha": 0.1}, "alpha", "no use"),
        ({"options": {"rate": 1}}, "options", "your own"),
        ({"exploration": "ucb", "epsilon": 0.1}, "epsilon", "epsilon_greedy"),
        ({"exploration": "lenient"}, "exploration", "algorithm: lenient"),
        (
            {"algorithm": "recursive_fmq", "exploration": "softmax"},
            "exploration",
            "stores a policy",
        ),
        ({"algorithm": "wolf_phc", "temperature": 1}, "temperature", "stores a policy"),
        ({"algorithm": "wolf_phc", "delta_lose": 0.001}, "delta_win", "larger"),
        ({"algorithm": "hysteretic", "beta": 0.5}, "beta", "larger"),
        (
            {"epsilon": {"schedule": "constant", "start": 0, "boost": {"above": 1}}},
            "epsilon",
            "boost",
        ),
        ({"algorithm": "vdn", "alpha": 0.6}, "alpha", "at most 1/2"),
        ({"algorithm": "vdn", "reward": "own"}, "reward", "team's"),
        ({"algorithm": "vdn"} | second(gamma=0.5), "agents", "one `gamma`"),
        (second(algorithm="vdn"), "agents.agent_1.algorithm", "cannot mix"),
        (
            {"algorithm": "joint_action"} | second(algorithm="sarsa"),
            "agents.agent_1.algorithm",
            "mix",
        ),
        ({"algorithm": "central_q"} | second(alpha=0.1), "agents.agent_1", "one learner"),
        (second(beta=0.1), "agents.agent_1.beta", "hysteretic"),
        ({"agents": {"agent_2": {}}}, "agents.agent_2", "no such agent"),
        ({"tables": "shared"} | second(algorithm="double_q"), "tables", "same"),
    ],
)
def test_what_makes_no_sense_is_refused(learner, key, reason):
    with pytest.raises(ConfigError, match=reason) as refusal:
        experiment("climbing", learner=learner)
    assert refusal.value.key == f"learner.{key}"


@pytest.mark.parametrize(
    ("algorithm", "shape", "reason"),
    [
        ("sarsa", {"offline": True}, "dataset"),
        ("expected_sarsa", {"offline": True}, "dataset"),
        ("distributed_q", {"tilings": 8}, "tiles"),
        ("vdn", {"agents": ("alone",)}, "several agents"),
    ],
)
def test_a_rule_that_does_not_suit_the_task_is_refused(algorithm, shape, reason):
    members = experiment("climbing", learner={"algorithm": algorithm}).members
    with pytest.raises(ConfigError, match=reason):
        build_rule(members, TeamShape(("a", "b"), [3, 3], 1, 1, False)._replace(**shape))
