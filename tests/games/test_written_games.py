"""Games as data: those that come with distql, and users' own."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from support import cli, experiment

import distql
from distql.errors import ConfigError


def task_of(name="matrix", **kwargs):
    return experiment({"id": name, "kwargs": kwargs}).task


def outcomes(model, state, *actions):
    pair = state * model.joint_actions + np.ravel_multi_index(actions, model.action_counts)
    own = slice(*model.first[pair : pair + 2])
    columns = model.probability, model.next_state, model.reward, model.terminated
    return list(zip(*(column[own].tolist() for column in columns), strict=True))


def solve(model, gamma=0.9):
    """Value iteration on the first agent's reward: Q[state, *actions]."""
    values = np.zeros(model.states)
    for _ in range(300):
        onward = gamma * values[model.next_state] * ~model.terminated
        q = np.add.reduceat(model.probability * (model.reward[:, 0] + onward), model.first[:-1])
        q = np.where(model.legal_joint, q.reshape(model.states, -1), -np.inf)
        values = q.max(axis=1)
    return q.reshape(-1, *model.action_counts)


@pytest.mark.parametrize(
    ("name", "value", "best"),
    [
        ("climbing", 11, "aa"),
        ("climbing-partly-stochastic", 11, "aa"),
        ("climbing-fully-stochastic", 11, "aa"),
        ("climbing-fully-stochastic-matignon", 11, "aa"),
        ("penalty", 10, "aa cc"),
        ("stag-hunt", 4, "aa"),
        ("boutilier", 0.81 * 10 / (1 - 0.9**3), "aa ab"),
        ("boutilier-episodic", 9.9, "aa ab"),
        ("common-interest", 9.24, "ab ba"),
        ("heaven-and-hell", 100, "ab ba"),
        ("gradient-1", 24.3, "aa"),
        ("gradient-2", 24.3, "aa"),
        ("relative-overgeneralization-1", 4.5, "aa"),
        ("relative-overgeneralization-2", 12.2, "aa"),
        ("relative-overgeneralization-3", 4.5, "aa"),
    ],
)
def test_optimum_of_the_start_state(name, value, best):
    q = solve(task_of(name).model)[0]
    assert q.max() == pytest.approx(value)
    assert " ".join("abc"[i] + "abc"[j] for i, j in np.argwhere(q > value - 1e-6)) == best


def test_stochastic_climbing_has_the_means_of_climbing():
    climbing = [[11, -30, 0], [-30, 7, 6], [0, 0, 5]]
    for name in ("climbing", "climbing-partly-stochastic", "climbing-fully-stochastic"):
        assert solve(task_of(name).model)[0].tolist() == climbing
    assert solve(task_of("climbing-fully-stochastic-matignon").model)[0, 2].tolist() == [0, 6, 5]


@given(arrays(np.int64, array_shapes(max_dims=4, max_side=3), elements=st.integers(-9, 9)))
def test_each_level_of_the_table_is_an_agent(payoffs):
    task = task_of(payoffs=payoffs, agents=payoffs.ndim)
    assert tuple(task.interface.action_counts) == payoffs.shape
    assert (solve(task.model)[0] == payoffs).all()


def test_a_parameter_changes_the_payoffs():
    assert solve(task_of("penalty").model)[0, 0, 2] == -100
    assert solve(task_of("penalty", k=-10).model)[0, 2, 0] == -10
    stochastic = task_of("boutilier-episodic", medium={"either": [14, 0]}).model
    assert outcomes(stochastic, 2, 0, 0) == [(0.5, 2, [14, 14], True), (0.5, 2, [0, 0], True)]


def test_own_rewards_are_summed_and_a_shared_one_counts_once():
    hunt = task_of("stag-hunt")
    assert outcomes(hunt.model, 0, 0, 1) == [(1, 0, [0, 3], True)]
    assert (hunt.team_share, task_of("climbing").team_share) == (1, 0.5)
    assert experiment({"id": "climbing", "shared_reward": False}).task.team_share == 1
    with pytest.raises(ConfigError, match="rewards differ"):
        experiment({"id": "stag-hunt", "shared_reward": True})


def test_pairs_need_a_count_of_agents():
    dilemma = [[[3, 3], [0, 5]], [[5, 0], [1, 1]]]
    with pytest.raises(ConfigError, match=r"ambiguous; set `agents: 2` .* or `agents: 3`"):
        task_of(payoffs=dilemma)
    assert outcomes(task_of(payoffs=dilemma, agents=2).model, 0, 0, 1) == [(1, 0, [0, 5], True)]
    assert len(task_of(payoffs=dilemma, agents=3).interface.agents) == 3
    assert len(task_of(payoffs=np.ones((3, 3, 3))).interface.agents) == 3


def test_payoffs_and_moves_are_drawn_independently():
    here = {"payoffs": {"1": "1/4", "−2": 0.75}, "next": {"here": 0.5, "end": 0.5}}
    model = task_of(actions=[1, 1], states={"here": here}).model
    assert outcomes(model, 0, 0, 0) == [
        (0.125, 0, [1, 1], False),
        (0.125, 0, [1, 1], True),
        (0.375, 0, [-2, -2], False),
        (0.375, 0, [-2, -2], True),
    ]


def test_fewer_actions_in_a_state_are_a_mask():
    task = task_of("relative-overgeneralization-1")
    assert task.interface.has_masks
    assert task.model.legal.sum(axis=2).tolist() == [[3, 3]] + [[2, 2]] * 4


def test_only_a_game_that_may_never_end_gets_a_time_limit():
    limits = [task_of(name).time_limit for name in ("climbing", "gradient-1", "boutilier")]
    assert limits == [None, None, 100]
    assert task_of(states={"a": {"next": [["a", "end"], ["end", "end"]]}}).time_limit == 100
    assert experiment({"id": "boutilier", "max_episode_steps": 7}).task.time_limit == 7


BAD_GAMES = [
    ("payoffs:\n- [1, 2]\n- [3]", "3: payoffs.1: the table is ragged"),
    ("payoffs:\n- [1, 2]\n- 3", "3: payoffs.1: the table is ragged"),
    ("payoffs:\n- [1, 2]\n- [3, [4, 5]]", "3: payoffs.1.1: the table is ragged"),
    ("payoffs: [[], []]", "1: payoffs.0: is empty"),
    ("payoffs:\n- [1, {14: 0.5, 0: 0.4}]", "2: payoffs.0.1: the probabilities sum to 0.9, not 1"),
    ("payoffs: [[{1: 1.5, 2: -0.5}]]", "payoffs.0.0.1: expected a probability"),
    ("payoffs: [[{either: [1, 2], chances: [1]}]]", "chances: expected a list of 2"),
    ("payoffs: [[{14, 0}]]", "an outcome has no probability"),
    ("payoffs: [[1, 14/0]]", "write {either: [14, 0]}"),
    ("payoffs:\n- - 0,5", "2: payoffs.0.0: expected a number, got '0,5'; write a decimal as 0.5"),
    ("payoffs: [[(4, 4), (0, 3)]]", "own rewards as [4, 3]"),
    ("payoffs: [11 -30; -30 7]", "write each row as a list with commas"),
    ("payoffs: [[.nan]]", "expected a number"),
    ("payoffs: [[true]]", "expected a number"),
    ("payoffs: [[1]]\nagents: 3", "is for 2 agents, but `agents` is 3"),
    ("payofs: [[1]]", "did you mean `payoffs`?"),
    ("gamma: 0.9", "needs either `payoffs` or `states`"),
    (
        "payoffs: 1\nactions: [100, 100, 100, 100]",
        "2: actions: 100 × 100 × 100 × 100 = 100,000,000",
    ),
    ("states:\n  home: {next: [[hom]]}", "2: states.home.next.0.0: there is no state 'hom'; did"),
    ("states:\n  a: {payoffs: [[1]]}\n  b: {next: {a: 0.6, b: 0.6}}", "3: states.b.next: the prob"),
    ("states:\n  a: {payoffs: [[1], [2]]}\n  b: {payoffs: [[1]]}", "3: states.b.payoffs: the tab"),
    ("states:\n  a: {payoffs: [[1]]}\nstart: b", "3: start: there is no state 'b'"),
    ("states:\n  0: {payoffs: [[1]]}\n  1: {nxt: 0}", "3: states.1.nxt: unknown key; did you"),
    ("states:\n  end: {payoffs: [[1]]}", "reserved"),
    ("- [1, 2]", "expected a game"),
]


@pytest.mark.parametrize(("game", "message"), BAD_GAMES)
def test_a_bad_file_is_refused_with_its_place(game, message):
    Path("game.yaml").write_text(game, "utf-8")
    Path("run.yaml").write_text("env: {id: game.yaml}")
    result = cli("run", "run.yaml", "--out", "out")
    assert result.exit_code == 2
    assert "game.yaml" in result.stderr
    assert message in result.stderr
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (
            "id: matrix\n  kwargs:\n    payoffs:\n    - [1, 2]\n    - [3]",
            ":6: env.kwargs.payoffs.1",
        ),
        ("id: penalty\n  kwargs: {k: high}", ":3: env.kwargs.k: expected a number"),
        ("id: penalty\n  kwargs: {K: 0}", ":3: env.kwargs.K: unknown argument; did you mean `k`"),
        ("id: missing.yaml", ":2: env.id: there is no file"),
    ],
)
def test_a_bad_config_is_refused_with_its_place(env, message):
    Path("run.yaml").write_text(f"env:\n  {env}")
    result = cli("run", "run.yaml")
    assert (result.exit_code, f"run.yaml{message}" in result.stderr) == (2, True), result.stderr


def test_a_run_holds_its_game_and_outlives_the_file():
    game = Path("study/game.yaml")
    game.parent.mkdir()
    game.write_text(
        "parameters: {prize: 1}\n"
        "states:\n"
        "  1: {next: [[0, end, end], [end, end, end], [end, end, end]]}\n"
        "  0: {payoffs: {prize: 0.5, 0.5: 0.5}}\n"
    )
    Path("study/run.yaml").write_text("env: {id: game.yaml, kwargs: {prize: 7.5}}")
    first = distql.train("study/run.yaml", "first")
    game.unlink()
    second = distql.train("first/config.yaml", "second")
    assert first.summary["eval"]["exact_return"] == first.summary["eval"]["optimum"] == 4
    assert second.summary["eval"] == first.summary["eval"]
    assert Path("second/config.yaml").read_text() == Path("first/config.yaml").read_text()


def test_a_game_that_a_config_could_not_hold_is_refused():
    with pytest.raises(ConfigError, match=r"env\.kwargs\.payoffs: is too large to hold"):
        task_of(payoffs=np.broadcast_to(1.0, [100] * 5))
    with pytest.raises(ConfigError, match="is too large to hold"):
        task_of(payoffs=[[0.123456789] * 500] * 500)
