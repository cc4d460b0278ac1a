"""Hand-worked digits, with the parts run as plain Python."""

import math

import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, Tuple
from hypothesis import given
from hypothesis import strategies as st
from support import experiment

from distql.config.encoder import EncoderSection
from distql.config.env import EnvSettings
from distql.config.reading import Source
from distql.config.validation import validate
from distql.encoders.base import INVALID
from distql.encoders.building import build_encoder, spans
from distql.encoders.resolving import resolve_encoder
from distql.envs.central import learners_view
from distql.envs.interface import Interface
from distql.envs.task import Task
from distql.errors import ConfigError
from distql.training.experiment import Experiment

UNIT = Box(0, 1, (1,))
SQUARE = Box(0, 1, (2,))
ROOM = Dict(clock=Discrete(24), mode=Discrete(3, start=5), pos=SQUARE, temp=Box(10, 30, (1,)))


def encoder_for(settings, *spaces, central=False):
    agents = tuple(f"agent_{number}" for number in range(len(spaces)))
    interface = Interface(agents, spaces, (Discrete(2),) * len(spaces))
    task = Task(EnvSettings(id="none"), interface, make=None, time_limit=None)
    section = None if settings is None else validate(EncoderSection, settings, "encoder")
    resolved = resolve_encoder(section, task)
    assert resolve_encoder(resolved, task) == resolved
    return build_encoder(resolved, *learners_view(interface, central))


def digits(encoder, *obs, agent=0, tiling=0):
    rows = np.tile(np.array(obs, float), (len(encoder.radices), 1))
    return [encoder.digit(rows, agent, tiling, at) for at in range(encoder.digits())]


@pytest.mark.parametrize(
    ("rule", "cases"),
    [
        ({"bins": 4}, {0: 0, 0.24: 0, 0.25: 1, 0.99: 3, 1: 3, 7: 3, -7: 0}),
        ({"bins": 2, "low": 0.5, "high": 0.7}, {0.1: 0, 0.59: 0, 0.61: 1, 0.9: 1}),
        ({"edges": [0.1, 0.5, 0.6]}, {0: 0, 0.1: 1, 0.49: 1, 0.5: 2, 0.6: 3, 9: 3}),
        ({"edges": [0.5]}, {0.4: 0, 0.5: 1}),
        ({"round": 0.25}, {0: 0, 0.12: 0, 0.13: 1, 0.9: 4, 3: 4, -3: 0}),
    ],
)
def test_each_way_to_cut(rule, cases):
    encoder, last = encoder_for(rule, UNIT), max(cases.values())
    cases = cases | {math.inf: last, -math.inf: 0, math.nan: INVALID}
    assert {value: digits(encoder, value)[0] for value in cases} == cases
    assert encoder.radices.tolist() == [[last + 1]]


@given(st.sets(st.integers(-20, 20), min_size=1), st.integers(-50, 50))
def test_edges_agree_with_numpy(edges, twice):
    encoder = encoder_for({"edges": sorted(edges)}, UNIT)
    assert digits(encoder, twice / 2) == [np.digitize(twice / 2, sorted(edges))]


def test_rounding_needs_no_bounds():
    encoder = encoder_for({"round": 0.5}, Box(-np.inf, np.inf, (1,)))
    zero = digits(encoder, 0)[0]
    assert [digits(encoder, x)[0] - zero for x in (-0.3, -0.2, 0.2, 1e6)] == [-1, 0, 0, 2e6]


def test_kinds_mix_by_key_and_the_narrower_rule_wins():
    settings = {"bins": 2, "clock": "drop", "temp": {"bins": 10}, "pos.1": {"edges": [0.1, 0.2]}}
    encoder = encoder_for(settings, ROOM)
    assert encoder.radices.tolist() == [[3, 2, 3, 10]]
    assert digits(encoder, 23, 6, 0.7, 0.15, 21) == [1, 1, 1, 5]


@pytest.mark.parametrize(
    "settings",
    [
        {"bins": [3, 5]},
        [{"bins": 3}, {"bins": 5}],
        {0: {"bins": 3}, 1: {"bins": 5}},
        {"bins": 3, "dimensions": {"1": {"bins": 5}}},
    ],
)
def test_ways_to_write_one_grid(settings):
    assert encoder_for(settings, SQUARE).radices.tolist() == [[3, 5]]


def test_a_key_may_share_a_settings_name():
    space = Dict(high=UNIT, history=UNIT, low=UNIT)
    encoder = encoder_for({"bins": 2, "high": {"bins": 7}, "history": "drop"}, space)
    assert encoder.radices.tolist() == [[7, 2]]


def test_bins_for_all_spare_what_is_discrete_or_already_coarse():
    space = Tuple([Discrete(50), Box(0, 255, (1,), np.uint8), Box(0, 2, (1,), np.int64)])
    encoder = encoder_for({"bins": 4}, space)
    assert encoder.radices.tolist() == [[50, 4, 3]]
    assert [digits(encoder, 0, level, 0)[1] for level in (63, 64, 255)] == [0, 1, 3]


def test_an_action_mask_is_dropped_unless_it_is_kept():
    space = Dict(action_mask=MultiBinary(2), observation=Discrete(9))
    assert encoder_for(None, space).radices.tolist() == [[9]]
    assert encoder_for({"action_mask": "keep"}, space).radices.tolist() == [[2, 2, 9]]


def test_tiles_are_shifted_by_odd_multiples():
    encoder = encoder_for({"bins": 2, "tilings": 4}, SQUARE)
    assert encoder.radices.tolist() == [[3, 3, 4]]
    # In cells the point is (0.6, 1.6). The shifts are (0, 0), (¼, ¾), (½, ½) and (¾, ¼).
    expected = [[0, 1, 0], [0, 2, 1], [1, 2, 2], [1, 1, 3]]
    assert [digits(encoder, 0.3, 0.8, tiling=tiling) for tiling in range(4)] == expected


@given(st.floats(0.01, 0.99), st.floats(0.01, 0.99))
def test_points_share_tiles_in_proportion_to_their_nearness(a, b):
    for rule in {"bins": 4}, {"edges": [0, 0.25, 0.5, 0.75, 1]}:
        encoder = encoder_for(rule | {"tilings": 8}, UNIT)
        shared = sum(digits(encoder, a, tiling=t) == digits(encoder, b, tiling=t) for t in range(8))
        assert abs(shared - 8 * max(1 - 4 * abs(a - b), 0)) <= 1


def test_the_nearest_centre_is_measured_in_scales():
    settings = {"centres": [[0, 0], [1, 10]], "scales": [1, 100]}
    encoder = encoder_for(settings, Tuple([Discrete(4), SQUARE]))
    assert digits(encoder, 3, 0.9, 0) == [1, 3]
    assert digits(encoder, 2, 0.1, 10) == [0, 2]
    assert digits(encoder, 2, math.nan, 0) == [INVALID, 2]


def window(encoder, steps, tiling=0):
    for action, value in steps:
        encoder.remember(np.array([[value]], float), 0, action)
    return digits(encoder, value, tiling=tiling)


def test_history_holds_observations_then_actions_and_forgets_between_episodes():
    encoder = encoder_for({"history": 3}, Discrete(9))
    assert encoder.radices.tolist() == [[9, 9, 9, 3, 3]]
    assert window(encoder, [(-1, 4)]) == [4, 4, 4, 0, 0]
    assert window(encoder, [(1, 5)]) == [5, 4, 4, 2, 0]
    assert window(encoder, [(0, 6), (1, 7)]) == [7, 6, 5, 2, 1]
    assert window(encoder, [(-1, 2)]) == [2, 2, 2, 0, 0]


def test_history_of_actions_alone_and_over_tiles():
    encoder = encoder_for({"past_actions": 2}, Discrete(9))
    assert window(encoder, [(-1, 4), (0, 5), (1, 6)]) == [6, 2, 1]
    encoder = encoder_for({"bins": 2, "tilings": 2, "history": 2}, UNIT)
    assert window(encoder, [(-1, 0.3), (1, 0.8)], tiling=1) == [2, 1, 1, 2]


def test_agents_may_differ_and_a_central_learner_sees_them_all():
    spaces = Dict(pos=SQUARE, temp=UNIT), Dict(temp=Box(0, 10, (1,)))
    settings = {"pos": "drop", "temp": {"bins": 5}}
    team = encoder_for(settings, *spaces)
    assert digits(team, 0, 0, 0.5) == [2]
    assert digits(team, 9, 0, 0, agent=1) == [4]
    assert digits(encoder_for(settings, *spaces, central=True), 0, 0, 0.5, 9) == [2, 4]


@pytest.mark.parametrize(
    ("settings", "space", "message"),
    [
        ({"bins": 4}, Box(0, np.inf, (1,)), "encoder.0.high: dimension 0 is unbounded"),
        (None, Dict(v=Box(-3.4e38, 3.4e38, (2,))), r"encoder.v.0.low: dimension v.0 is unb"),
        ({"tmp": "drop"}, ROOM, "encoder.tmp: .*did you mean `temp`"),
        ({2: "drop"}, SQUARE, "encoder.2: .*it has 0, 1"),
        ({"bin": 4}, UNIT, "encoder.bin: .*did you mean `bins`"),
        ({0: {"bins": 0}}, UNIT, "encoder.0.bins: "),
        ({"temp": "dorp"}, ROOM, "encoder.temp: .*did you mean `drop`"),
        ({"bins": [2, 2, 2]}, SQUARE, "encoder.bins: .*a list of 2"),
        ({"bins": 2, "edges": [1]}, UNIT, "not both"),
        ({"edges": [1, 1]}, UNIT, "must increase"),
        ({"bins": 2, "low": 3}, UNIT, "must be below"),
        ({"bins": 2}, Discrete(9), "encoder.bins: .*name it"),
        ({"bins": 2, 0: {"bins": 3}}, UNIT, "encoder.bins: .*rule of its own"),
        ({0: {"high": 3}}, Discrete(9), "encoder.0: bounds go with"),
        ({"tilings": 4}, Discrete(9), "encoder.tilings"),
        ({"clusters": 4}, Discrete(9), "encoder.clusters: needs continuous"),
        ({"clusters": 4, "tilings": 2}, UNIT, "cannot be combined"),
        ({"id": "os:system"}, UNIT, "must be a subclass of distql.OwnEncoder"),
    ],
)
def test_what_is_refused(settings, space, message):
    with pytest.raises(ConfigError, match=message):
        encoder_for(settings, space)


@pytest.mark.parametrize(
    "env", [{}, {"compiled": False}, {"wrappers": ["RecordEpisodeStatistics"]}]
)
def test_a_known_environment_lends_its_bounds(env):
    made = experiment({"id": "CartPole-v1"} | env, encoder={"bins": 6, 3: {"high": 9}})
    found = spans(made.config.encoder, made.task.interface.dimensions[0])
    assert found == [(-2.4, 2.4), (-3, 3), (-0.21, 0.21), (-3, 9)]
    assert made.layout.radices.tolist() == [[6] * 4]


def test_fits_find_the_quartiles_of_a_uniform_start():
    """Cut off after one step, MountainCar stays near its start, uniform on [-0.6, -0.4]."""
    env = {"id": "MountainCar-v0", "max_episode_steps": 1}
    for way in "quantiles", "kmeans":
        made = experiment(env, encoder={0: {way: 4}, 1: "drop", "fit_steps": 2000})
        edges = made.config.encoder.dimensions["0"].edges
        assert edges == pytest.approx([-0.55, -0.5, -0.45], abs=0.01)


@pytest.mark.parametrize(
    "encoder", [None, {"quantiles": 3, "fit_steps": 200}, {"clusters": 5, "fit_steps": 200}]
)
def test_resolved_settings_read_back_and_ignore_the_seed(encoder):
    first, second = (experiment("CartPole-v1", encoder=encoder, seed=s).config for s in (1, 2))
    assert first.encoder == second.encoder
    assert Experiment(Source.of(first.as_data()).validate()).config.as_data() == first.as_data()
