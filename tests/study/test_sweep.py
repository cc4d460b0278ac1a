from pathlib import Path

import numpy as np
import pytest
from support import CONFIGS, cli

from distql.config.reading import Source
from distql.errors import ConfigError
from distql.study.plan import validated
from distql.study.sweep import expand

BASE = {"env": {"id": "climbing"}, "learner": {"alpha": 0.3, "gamma": 0.5}}


def configs(**study):
    variants, _ = expand(Source.of(BASE | study))
    return {variant.name: variant.validate() for variant in variants}


def test_a_grid_crosses_its_axes_with_the_last_changing_fastest():
    found = configs(sweep={"learner.gamma": np.array([0.1, 0.2]), "train.workers": range(1, 3)})
    assert [(c.learner.gamma, c.train.workers) for c in found.values()] == [
        (0.1, 1),
        (0.1, 2),
        (0.2, 1),
        (0.2, 2),
    ]
    assert next(iter(found)) == "learner.gamma=0.1, train.workers=1"


def test_a_grid_may_be_nested():
    assert configs(sweep={"learner": {"gamma": [0, 1]}}) == configs(sweep={"learner.gamma": [0, 1]})


def test_a_variant_changes_only_the_keys_that_it_gives_in_a_section():
    found = configs(sweep=[{"name": "far", "learner": {"gamma": 0.9}}, {"name": "plain"}])
    assert (found["far"].learner.gamma, found["far"].learner.alpha.start) == (0.9, 0.3)
    assert found["plain"].learner.gamma == 0.5


def test_a_part_of_a_value_goes_in_after_the_whole():
    falling = {"falling": {"learner.epsilon": {"schedule": "linear", "end": 0.5}}}
    [config] = configs(sweep={"learner.epsilon.end": [0.2], "shape": falling}).values()
    assert (config.learner.epsilon.schedule, config.learner.epsilon.end) == ("linear", 0.2)


def test_skip_leaves_out_what_matches_on_every_axis_named():
    sweep = {"learner": {"a": None, "b": {"learner.alpha": 1}}, "train.workers": [1, 2, 3]}
    found = configs(sweep=sweep, skip=[{"learner": "b", "train.workers": [1, 3]}])
    assert [name[0] + name[-1] for name in found] == ["a1", "a2", "a3", "b2"]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("sweep:\n  learner.gamma:\n  - 0.5\n  - 7", 5, "in the variant `learner.gamma=7`"),
        ("sweep:\n  learner.gama: [0.5]", 3, "did you mean `gamma`"),
        ("sweep:\n- name: a\n- name: b\n  learner:\n    alpha: 2", 6, "between 0 and 1"),
        ("sweep:\n  game:\n    a: {}\n    b: {env.id: climbin}", 5, "climbing"),
        ("sweep:\n  learner.gamma: 0.5", 3, "expected a list"),
        ("sweep:\n  learner.gamma: []", 3, "expected a list"),
        ("sweep:\n  learner.gamma: [0.5, 0.5]", 2, "twice"),
        ("sweep:\n  seed: [1, 2]", 3, "`trials` gives"),
        ("sweep:\n- {learner.gamma: 1}", 3, "needs a `name`"),
        ("sweep:\n  steps: {few: {train.steps: 5}}", 3, "column of the results"),
        ("sweep:\n  learner.gamma: [1]\n  x: {y: {learner: {gamma: 0}}}", 4, "sets too"),
        ("sweep: {learner.gamma: [1]}\nskip:\n- learner.gamma: 2", 4, "has no `2`"),
        ("sweep: {learner.gamma: [1]}\nskip:\n- learner.gamma: 1", 3, "leaves no variant"),
        ("sweep: []", 2, "no variants"),
        ("trials: 0", 2, "trials"),
        ("trials: 2\nrecord: true", 3, "distql rerun"),
    ],
)
def test_a_fault_is_refused_with_its_line_before_any_work(text, line, words):
    Path("s.yaml").write_text(f"env: {{id: climbing}}\n{text}\n")
    result = cli("run", "s.yaml", "--out", "out")
    assert result.exit_code == 2
    assert f"s.yaml:{line}:" in result.stderr and words in result.stderr
    assert not Path("out").exists()


def test_setting_a_swept_key_from_the_command_line_is_refused():
    source = Source.of(BASE | {"sweep": {"learner.gamma": [0, 1]}})
    with pytest.raises(ConfigError, match="no effect"):
        expand(source.with_assignments(["learner.gamma=0.5"]))
    variants, _ = expand(source.with_assignments(["sweep.learner.gamma=[0.25]"]))
    assert [variant.labels for variant in variants] == [{"learner.gamma": 0.25}]


def test_sizes_are_limited():
    with pytest.raises(ConfigError, match="10,000,000,000 variants"):
        configs(sweep={f"env.kwargs.k{n}": range(10) for n in range(10)})
    with pytest.raises(ConfigError, match="2,000,000 runs"):
        configs(sweep={"learner.gamma": [0, 1]}, trials=10**6)


@pytest.mark.parametrize("path", sorted((CONFIGS / "studies").glob("*.yaml")), ids=lambda p: p.stem)
def test_shipped_studies_are_valid(path):
    variants, trials = validated(Source.of(path))
    assert len(variants) > 1 and trials >= 9
