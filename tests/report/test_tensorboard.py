import struct
import sys
from pathlib import Path

import pytest
from support import CONFIGS, cli

import distql


def logged(folder, tag):
    """A record is a length, its checksum, an event, and the event's checksum."""
    event_pb2 = pytest.importorskip("tensorboardX.proto.event_pb2")
    points = []
    for file in sorted(Path(folder, "tensorboard").iterdir()):
        data = file.read_bytes()
        while data:
            (length,) = struct.unpack_from("<Q", data)
            event, data = event_pb2.Event.FromString(data[12 : 12 + length]), data[16 + length :]
            points += [(event.step, v.simple_value) for v in event.summary.value if v.tag == tag]
    return points


def test_events_hold_each_point_of_the_curve_once_and_go_on_after_a_resume():
    pytest.importorskip("tensorboardX")
    train = {"steps": 100_000, "checkpoint_every": 0}
    run = distql.train({"env": {"id": "gridworld"}, "train": train, "tensorboard": True}, "run")
    steps, returns = zip(*logged("run", "train/mean_return"), strict=True)
    assert len(list(Path("run/tensorboard").iterdir())) > 1
    assert list(steps) == run.metrics["steps"].to_pylist()
    assert list(returns) == pytest.approx(run.metrics["mean_return"].to_pylist(), rel=1e-6)

    distql.resume("run", overrides={"train.steps": 200_000})
    later = [step for step, _ in logged("run", "train/mean_return")]
    assert later == sorted(set(later))
    assert (later[: len(steps)], later[-1]) == (list(steps), 200_000)


def test_a_missing_extra_is_refused_before_any_work(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorboardX", None)
    result = cli("run", CONFIGS / "cliffwalking.yaml", "--set", "tensorboard=true", "--out", "run")
    assert result.exit_code == 2
    assert "distql[tensorboard]" in result.stderr
    assert not Path("run").exists()
