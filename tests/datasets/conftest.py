import pytest
from dataset_support import TAXI

import distql


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """A Taxi run of three workers, with a checkpoint after every round."""
    train = {"steps": 300_001, "workers": 3, "checkpoint_every": 0, "sync_every": 20_000}
    return distql.train(
        TAXI | {"train": train, "record": True}, tmp_path_factory.mktemp("recorded"), ray=False
    )


@pytest.fixture(scope="session")
def at_random(tmp_path_factory):
    return distql.collect(TAXI, tmp_path_factory.mktemp("random"), steps=400_000)


@pytest.fixture(scope="session")
def climbing(tmp_path_factory):
    return distql.collect(
        {"env": {"id": "climbing"}}, tmp_path_factory.mktemp("climbing"), steps=1003
    )
