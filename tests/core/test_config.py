from pathlib import Path

import pytest
from support import cli

from distql.config.reading import Source
from distql.config.shipped import shipped_configs
from distql.config.study import is_study
from distql.study.plan import validated

LAKE = "env:\n  id: FrozenLake-v1\n"
CLEAN = LAKE + "learner:\n  alpha: 0.25\n  gamma: 0.5\ntrain:\n  steps: 30000\n"
BOMB = "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


def read(content):
    Path("c.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Source.of("c.yaml").validate()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("0.25", "25e-2").replace("0.5", ".5").replace("30000", "3e4"),
        CLEAN.replace("30000", "30_000") + "eval:\n  # episodes: 5\n",
        ("\ufeff# é, 学\n" + CLEAN).replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        "---\n" + CLEAN.replace("  ", "    ") + "...\n",
    ],
)
def test_files_as_people_save_them(content):
    assert read(content) == read(CLEAN)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (LAKE + "learner:\n  gama: 0.9\n", ["c.yaml:4: learner.gama", "`gamma`"]),
        (LAKE + "gamma: 0.9\n", ["c.yaml:3", "`learner.gamma`"]),
        (LAKE + "seed: 1\nseed: 2\n", ["c.yaml:4", 'duplicate key "seed"']),
        (LAKE + "learner:\n  alpha: 0,1\n", ["c.yaml:4: learner.alpha", "'0,1'"]),
        (LAKE + "learner:\n  alpha: 1.5\n", ["learner.alpha", "between 0 and 1"]),
        (LAKE + "learner:\n  gamma: true\n", ["learner.gamma", "number"]),
        (LAKE + "learner:\n  epsilon: {schedule: lineer}\n", ["epsilon.schedule", "`linear`"]),
        (LAKE + "learner:\n  epsilon: {schedule: linear}\n", ["learner.epsilon", "needs `end`"]),
        (LAKE + "train:\n  steps: 1.5\n", ["c.yaml:4: train.steps", "whole number"]),
        (LAKE + "train:\n  steps: 1,000\n", ["train.steps", "1_000_000"]),
        (LAKE + "train: {steps: 5, episodes: 5}\n", ["c.yaml:3: train", "not both"]),
        (LAKE + "train:\n  sync_every: often\n", ["train.sync_every", "'auto'"]),
        (LAKE + "  kwargs:\n    is_slippery: no\n", ["c.yaml:4: env.kwargs.is_slippery", "false"]),
        (LAKE + "  kwargs:\n    slippery: true\n", ["env.kwargs.slippery", "`is_slippery`"]),
        (LAKE + "  kwargs:\n    reward_schedule: [1,5, 0, 0]\n", ["c.yaml:4", "ambiguous"]),
        ("env:\n  id: Taxi-v3\n", ["c.yaml:2: env.id", "`Taxi-v4`"]),
        ("env:\n  id: Frozenlake\n", ["`FrozenLake-v1`"]),
        ("env:\n  id: nowhere.py:Env\n", ["c.yaml:2: env.id", "no file"]),
        (LAKE + "  compiled: true\n  wrappers: [Autoreset]\n", ["c.yaml:3: env.compiled"]),
        ("env: Taxi-v4\n", ["c.yaml:1: env", "mapping"]),
        ("env:\n\tid: Taxi-v4\n", ["c.yaml:2", "tab"]),
        ("seed: 1\n", ["env: is required"]),
        ("", ["expected settings"]),
        ("# é\n".encode("latin-1") + LAKE.encode(), ["UTF-8"]),
        ("env: !!python/object/apply:os.getcwd []\n", ["c.yaml:1", "not valid YAML"]),
        ("env: " + "[" * 5000, ["nested more than"]),
        (BOMB, ["more than 2,000,000 values"]),
        ("#" * 4_000_001, ["larger than 4 MB"]),
    ],
    ids=lambda value: repr(value[-30:]) if not isinstance(value, list) else "",
)
def test_a_bad_config_exits_2_and_says_where(content, expected):
    Path("c.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    result = cli("run", "c.yaml", "--out", "out")
    assert result.exit_code == 2
    assert all(part in result.stderr for part in expected), result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert not Path("out").exists()


def test_overrides():
    read(CLEAN)
    source = Source.of("c.yaml").with_assignments(["train.episodes=1e2", "env.kwargs.a=[1, 2]"])
    config = source.validate()
    assert (config.train.steps, config.train.episodes) == (None, 100)
    assert config.env.kwargs == {"a": [1, 2]}
    assert "--set: learner.gama" in cli("run", "c.yaml", "--set", "learner.gama=1").stderr
    assert cli("run", "c.yaml", "--set", "seed").exit_code == 2


@pytest.mark.parametrize("name", shipped_configs())
def test_shipped_configs_are_valid_and_say_what_they_are(name):
    text = cli("init", name).stdout
    assert text.startswith("# ")
    Path("c.yaml").write_text(text)
    source = Source.of("c.yaml")
    assert validated(source)[0] if is_study(source.data) else source.validate().env.id
