import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy.stats import poisson
from support import CONFIGS, experiment, learn

from distql.config.reading import Source
from distql.envs import exact, tasks
from distql.errors import ConfigError
from distql.training.experiment import Experiment
from distql.training.supervisor import train_in_memory

UP, RIGHT, DOWN, LEFT = range(4)


def make(name, **kwargs):
    env = gymnasium.make(f"distql/{name}-v0", render_mode="ansi", **kwargs)
    env.reset(seed=0)
    return env


def model_of(name, **kwargs):
    return experiment({"id": name, "kwargs": kwargs}).task.model


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["GridWorld", "NoisyMaze", "Inventory", "DelayedArm"])
def test_gymnasiums_checker_passes(name):
    env = make(name)
    check_env(env.unwrapped)
    assert env.spec.max_episode_steps == env.unwrapped.max_episode_steps


@pytest.mark.parametrize("name", tasks.BUILT_IN)
def test_tasks_pickle_and_take_wrappers_and_limits(name):
    assert pickle.loads(pickle.dumps(experiment(name).task)).is_own_step
    wrapper = {"id": "ClipReward", "kwargs": {"min_reward": 0, "max_reward": 0}}
    task = experiment({"id": name, "wrappers": [wrapper], "max_episode_steps": 5000}).task
    env = task.make()
    env.reset(seed=0)
    assert (task.compiled, task.model, task.time_limit, env.step(0)[1]) == (None, None, 5000, 0)


def test_the_default_grid_by_hand():
    env = make("GridWorld")
    steps = [env.step(action)[:3] for action in (UP, RIGHT, RIGHT, DOWN, DOWN, DOWN)]
    assert steps == [(cell, -1, False) for cell in (0, 1, 2, 6, 10, 14)]
    assert env.render() == "S...\n.X.X\n...X\n..@G\n"
    assert env.step(RIGHT)[:3] == (15, 10, True)
    env.reset()
    assert [env.step(action)[:3] for action in (DOWN, RIGHT)][-1] == (5, -5, True)


def test_slips_go_sideways_and_walls_block():
    env, ends = make("GridWorld", map="...\n#S.\n..G", slip=0.4), []
    for _ in range(3000):
        env.reset()
        ends.append(env.step(UP)[0])
    shares = np.bincount(ends, minlength=9) / len(ends)
    assert shares == pytest.approx([0, 0.6, 0, 0, 0.2, 0.2, 0, 0, 0], abs=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_a_random_map_has_a_straight_way_through(seed):
    model = model_of("gridworld", size=[7, 12], map_seed=seed, walls=0.9)
    assert exact.optimal_return(model, 1, 100) == 10 - (6 + 11 - 1)


def test_the_largest_map_opens():
    assert model_of("gridworld", size=[1000, 1000]).states == 10**6


@pytest.mark.parametrize(
    ("kwargs", "message"),
    [
        ({"map": "..G"}, "env.kwargs.map: expected a start"),
        ({"map": ["S.", "G"]}, "rows of one length"),
        ({"map": "SFG"}, "'F' is none of"),
        ({"size": [2, 1001]}, "env.kwargs.size.1"),
        ({"size": [3, 3], "map": "SG"}, "not both"),
        ({"slipp": 0.1}, "env.kwargs.slipp: .*did you mean `slip`"),
    ],
)
def test_bad_maps_are_refused(kwargs, message):
    with pytest.raises(ConfigError, match=message):
        model_of("gridworld", **kwargs)


def test_the_maze_reports_neighbours_but_does_not_move_there():
    env, seen = make("NoisyMaze", map=[".....", "..S..", "....G"], noise=0.4), []
    for _ in range(3000):
        seen.append(env.reset()[0])
        assert env.unwrapped.state == 7
    shares = np.bincount(seen)[[7, 2, 8, 12, 6]] / len(seen)
    assert shares == pytest.approx([0.6, 0.1, 0.1, 0.1, 0.1], abs=0.03)


def test_inventory_costs_and_masks():
    model, demand = model_of("inventory"), np.arange(60)
    # 3 in stock and 2 ordered: 8 for the order, 2 for the units, then holding or shortage.
    cost = 10 + poisson(4).pmf(demand) @ np.maximum(0.5 * (5 - demand), 6 * (demand - 5))
    assert exact.action_values(model, 1)(np.zeros(21))[3, 2] == pytest.approx(-cost)
    assert model.legal[18, 0].tolist() == [True] * 3 + [False] * 18


@pytest.mark.parametrize("delay", [0, 1, 4])
def test_the_arm_feels_a_torque_only_after_the_delay(delay):
    pushed, idle = make("DelayedArm", delay=delay), make("DelayedArm", delay=delay)
    gaps = [pushed.step(2)[0][1] - idle.step(1)[0][1] for _ in range(delay + 1)]
    assert gaps == pytest.approx([0] * delay + [0.4])


def test_the_python_form_learns_too():
    outcome = learn({"id": "gridworld", "compiled": False}, {"train.steps": 5000})
    assert outcome.summary["eval"]["mean_return"] == 5


def shipped(name, values=None):
    config = Source.of(CONFIGS / f"{name}.yaml").with_values(values or {}).validate()
    return train_in_memory(Experiment(config)).summary["eval"]


@pytest.mark.parametrize("name", ["gridworld", "inventory"])
def test_shipped_configs_come_within_a_hundredth_of_the_optimum(name):
    score = shipped(name)
    assert score["exact_return"] == pytest.approx(score["optimum"], rel=0.01)


def test_history_beats_the_plain_encoder_in_the_noisy_maze():
    plain = shipped("noisy-maze", {"encoder.history": 1})
    assert shipped("noisy-maze")["mean_return"] > plain["mean_return"] + 5


def test_blackjack_learns_the_published_strategy():
    """Sutton and Barto (2018), figure 5.2: the least sum to stick on, against A, 2, ..., 10."""
    least = {0: [17, 13, 13, 12, 12, 12, 17, 17, 17, 17], 1: [19] + [18] * 7 + [19, 19]}
    config = Source.of(CONFIGS / "blackjack.yaml").with_values({"eval.episodes": 0}).validate()
    policy = train_in_memory(Experiment(config)).policy
    states = [(t, c, a) for a in (0, 1) for t in range(4 + 8 * a, 22) for c in range(1, 11)]
    hits = policy.look_up(0, np.array(states))[:, -1].argmax(axis=1)
    assert np.mean(hits == [total < least[ace][card - 1] for total, card, ace in states]) >= 0.98
