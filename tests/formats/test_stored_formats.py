"""Each numbered folder holds what distql stored in that format. They are never rewritten."""

import shutil
from pathlib import Path

import pytest
from support import assert_whole

import distql
from distql.storage.archives import FORMAT_VERSION

VERSIONS = range(1, FORMAT_VERSION + 1)


def copy_of(version, kind):
    return shutil.copytree(Path(__file__).with_name(str(version)) / kind, kind)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_stored_run_opens_and_goes_on(version):
    folder = copy_of(version, "run")
    assert distql.load(folder).summary["steps"] == 2000
    assert_whole(distql.load(folder))
    extended = distql.resume(folder, overrides={"train.steps": 3000}, ray=False)
    assert extended.summary["steps"] == 3000
    assert_whole(extended)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_stored_study_opens_and_goes_on(version):
    folder = copy_of(version, "study")
    assert len(distql.load(folder).run(1).q_values(0, agent="agent_0")) == 3
    extended = distql.resume(folder, overrides={"trials": 3}, ray=False)
    assert extended.results["seed"].to_pylist() == [0, 1, 2]
