import csv
import json
import math
from pathlib import Path

import numpy as np
import pytest
from support import CONFIGS, cli, learn

import distql
from distql.errors import UsageError
from distql.study import parts

PENALTY = np.array([[10, 0, -5], [0, 2, 0], [-5, 0, 10]])
STUDY = {
    "env": {"id": "penalty", "kwargs": {"k": -5}},
    "learner": {"epsilon": 0.3},
    "train": {"steps": 600},
    "seed": 7,
    "trials": 8,
    "sweep": {"learner.alpha": [0.1, 0.5], "train.workers": [1, 3]},
}


def outcomes(study):
    return study.results.drop_columns(["train_seconds", "part"]).to_pylist()


@pytest.fixture
def study():
    return distql.train(STUDY, "study", ray=False)


def test_each_row_is_the_run_that_its_settings_give_alone(study):
    rows = study.results.to_pylist()
    assert [row["seed"] for row in rows] == [*range(7, 15)] * 4
    for row in rows[::5]:
        values = {key: row[key] for key in ("learner.alpha", "train.workers", "seed")}
        alone = learn(STUDY["env"], values, learner=STUDY["learner"], train=STUDY["train"])
        kept = study.run(row["run"])
        assert np.array_equal(kept.policy.rows.cells, alone.policy.rows.cells)
        payoff = PENALTY[tuple(kept.act(0, agent) for agent in kept.agents)]
        assert row["mean_return"] == row["exact_return"] == payoff
        assert row["optimal"] == (payoff == 10)
        assert kept.evaluate() == kept.summary["eval"] == alone.summary["eval"]


def test_a_run_is_repeated_from_python_and_from_the_command_line(study):
    assert cli("rerun", "study", 29, "--out", "again", "--no-ray").exit_code == 0
    for again in (distql.load("again"), distql.train(study.settings(29), "more", ray=False)):
        assert np.array_equal(again.policy.rows.cells, study.run(29).policy.rows.cells)
    curve = study.run(29).curve["mean_return"].to_numpy()
    alone = again.metrics["mean_return"].to_numpy()
    assert curve == pytest.approx(alone[~np.isnan(alone)], rel=1e-6)


def test_the_resolved_config_repeats_the_study(study):
    again = distql.train("study/config.yaml", "again", ray=False)
    assert outcomes(again) == outcomes(study) and again.table == study.table
    assert Path("again/config.yaml").read_text() == Path("study/config.yaml").read_text()


def test_cross_play_is_the_payoff_of_the_mixed_teams(study):
    runs = [study.run(number) for number in range(8)]
    first, second = ([run.act(0, agent) for run in runs] for agent in runs[0].agents)
    expected = PENALTY[np.ix_(first, second)]
    assert len(np.unique(expected)) > 1
    assert np.array_equal(study.table[0]["cross_play_matrix"], expected)
    assert study.table[0]["cross_play"] == pytest.approx((expected.sum() - expected.trace()) / 56)
    assert np.array_equal(study.cross_play(study.table[0]["name"], seeds=3), expected[:3, :3])


def test_sampled_cross_play_agrees_with_the_exact(study, monkeypatch):
    monkeypatch.setattr("distql.study.cross_play._exactly", lambda *args: None)
    assert np.array_equal(study.cross_play(0, episodes=2), study.table[0]["cross_play_matrix"])


def test_more_trials_extend_a_study_and_redo_nothing(study):
    longer = distql.resume("study", overrides={"trials": 12}, ray=False)
    assert outcomes(longer) == outcomes(distql.train(STUDY | {"trials": 12}, "whole", ray=False))
    seconds = longer.results["train_seconds"].to_numpy().reshape(4, 12)[:, :8]
    assert np.array_equal(seconds.ravel(), study.results["train_seconds"])
    for change in ({"trials": 3}, {"train.steps": 9}):
        with pytest.raises(UsageError, match="cannot"):
            distql.resume("study", overrides=change)
    with pytest.raises(UsageError, match="another `seed`"):
        distql.train(STUDY | {"seed": 1}, "study", resume=True)


def test_policies_leave_memory_as_they_add_up(monkeypatch):
    monkeypatch.setattr(parts, "_MOST_BYTES_HELD", 1)
    study = distql.train(STUDY, "study", ray=False)
    assert len(set(study.results["part"].to_pylist())) >= 8
    assert study.run(31).summary["workers"] == 3


def test_names_stay_text():
    names = ["=1+1", r"50% \input{x} & $y_1", "\x1b[2Jgone"]
    config = STUDY | {"trials": 1, "sweep": [{"name": name} for name in names]}
    distql.train(config, "study", ray=False)
    with Path("study/table.csv").open(newline="") as file:
        assert [row["variant"] for row in csv.DictReader(file)] == ["'=1+1", *names[1:]]
    assert r"50\% \textbackslash{}input\{x\} \& \$y\_1 &" in Path("study/table.tex").read_text()
    assert "?[2Jgone" in cli("show", "study").stdout


def test_the_commands_that_look_at_a_study(study):
    assert "4 variants × 8 trials" in cli("show", "study").stdout
    assert "Q-table" in cli("show", "study", "--run", 3).stdout
    scores = json.loads(cli("eval", "study", "--run", 3, "--json").stdout)
    assert scores["mean_return"] == study.results["mean_return"][3].as_py()
    for arguments in (["eval", "study"], ["show", "study", "--run", 32], ["rerun", "study", 99]):
        assert cli(*arguments).exit_code == 2
    Path("s.yaml").write_text("env: {id: climbing}\ntrain: {steps: 100}\ntrials: 3\n")
    assert "valid: 3 runs" in cli("check", "s.yaml").stdout


def test_a_small_study_does_not_start_ray(monkeypatch):
    monkeypatch.setattr("distql.training.ray_host.ray_host", None)
    assert distql.train(STUDY | {"trials": 1}, "study").summary["finished"] == 4


def test_each_seed_draws_its_own_map():
    lake = {"id": "FrozenLake-v1", "kwargs": {"map_name": None}}
    study = distql.train({"env": lake, "train": {"steps": 500}, "trials": 2}, "s", ray=False)
    again = distql.train(study.settings(1), "again")
    assert study.run(0).summary["grid"] != study.run(1).summary["grid"] == again.summary["grid"]
    assert study.run(1).summary["eval"] == again.summary["eval"]


#: Percent optimal in Matignon et al. (2012), by learner, in the config's order of games.
PUBLISHED = [100, 97, 16, 100, 100, 100, 7, 100, 0, 0, 100, 100, 100, 82, 0, 100, 100, 100, 100, 58]


def test_matignons_table_is_reproduced():
    trials = 100
    config = CONFIGS / "matignon2012.yaml"
    study = distql.train(config, "study", overrides={"trials": trials}, ray=False)
    for row, percent in zip(study.table, PUBLISHED, strict=True):
        share = min(max(percent / 100, 0.02), 0.98)
        error = math.sqrt(share * (1 - share) * (1 / trials + 1 / 500))
        assert row["optimal"] == pytest.approx(percent / 100, abs=3 * error), row["name"]


def test_whole_numbers_on_an_axis_stay_numbers():
    sweep = {"env.kwargs.k": [-10, -0.5], "train.workers": [1, 2]}
    config = {"env": {"id": "penalty"}, "train": {"steps": 100}, "sweep": sweep}
    results = distql.train(config, "study").results.to_pydict()
    assert results["env.kwargs.k"] == [-10, -10, -0.5, -0.5]
    assert results["train.workers"] == [1, 2, 1, 2]
    stored = Path("study/config.yaml")
    stored.write_text(stored.read_text().replace("    train.workers: 2", "    train.workers: '2'"))
    assert distql.train(config, "study", resume=True).summary["finished"] == 4


def test_an_extended_study_reads_each_part_once_for_all_its_runs(monkeypatch):
    sweep = {"learner.alpha": [0.1, 0.2, 0.3]}
    distql.train({"env": {"id": "penalty"}, "train": {"steps": 100}, "sweep": sweep}, "study")
    study, read = distql.resume("study", overrides={"trials": 2}), []
    read_part = parts.read_part
    monkeypatch.setattr(parts, "read_part", lambda *args: read.append(args[1]) or read_part(*args))
    assert [study.run(number).config.seed for number in range(6)] == [0, 1] * 3
    assert len(read) == len(set(read)) > 1
