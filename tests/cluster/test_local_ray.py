import json
import os
import sys
from pathlib import Path

import pytest
from cluster_nodes import Node, can_make_namespaces
from support import CONFIGS, assert_same_tables, assert_whole, cli_process, toy, write_config

import distql
from distql.training.ray_start import private_ray

WATCHED_RUN = """
import json, os, socket, subprocess, sys, time
import psutil

proxy = socket.create_server(("127.0.0.1", 0))
url = "http://127.0.0.1:%d" % proxy.getsockname()[1]
environment = os.environ | {"HTTP_PROXY": url, "http_proxy": url, "no_proxy": "127.0.0.1"}
run = subprocess.Popen([sys.executable, "-m", "distql", *sys.argv[1:]], env=environment)
seen = set()
while run.poll() is None:
    for found in psutil.net_connections():
        seen |= {end.ip for end in (found.laddr, found.raddr) if end}
    time.sleep(0.05)
proxy.setblocking(False)
try:
    requests = [proxy.accept()[0].recv(200).decode()]
except BlockingIOError:
    requests = []
print(json.dumps([run.returncode, sorted(seen), requests]))
"""


@pytest.mark.skipif(not can_make_namespaces(), reason="needs root, unshare and ip")
def test_a_local_run_stays_on_loopback_and_equals_one_without_ray(tmp_path):
    cache = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    plain = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    node = Node(plain | {"HOME": str(tmp_path), "XDG_CACHE_HOME": cache})
    try:  # give Ray an outward address to prefer
        node.shell("ip link add out type veth peer name nowhere; ip addr add 10.77.0.1/24 dev out")
        node.shell("ip link set out up; ip link set nowhere up; ip route add default dev out")
        arguments = ["run", CONFIGS / "taxi.yaml", "--out", "out", "--set", "train.steps=2e7"]
        _, output = node.run(sys.executable, "-c", WATCHED_RUN, *arguments, cwd=tmp_path)
    finally:
        node.kill()
    code, addresses, requests = json.loads(output.splitlines()[-1])
    assert code == 0, output
    assert {"::ffff:127.0.0.1"} <= set(addresses) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert requests == []
    assert not (tmp_path / ".ray").exists()
    assert_same_tables(distql.load("out"), distql.train("out/config.yaml", ray=False))


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_many_workers_finish_on_one_cpu():
    cpu = min(os.sched_getaffinity(0))
    config = write_config(env={"id": "Taxi-v4"}, train={"workers": 40, "steps": 20_000})
    result = cli_process("run", config, preexec_fn=lambda: os.sched_setaffinity(0, {cpu}))
    assert result.returncode == 0, result.stderr
    assert "20,000 steps" in result.stdout


class OneSlowCopy:
    """Picklable by value, as an environment defined in a script or a notebook is."""

    def __call__(self):
        from toy_envs import Corridor

        with open("copies", "a") as copies:  # noqa: PTH123
            position = copies.tell()
            copies.write(".")
        return Corridor(seconds_per_step=0.2 * (position == 1))


def test_the_callers_ray_is_used_and_left_free():
    with private_ray():
        import ray

        train = {"workers": 3, "steps": 3000, "mode": "async", "checkpoint_every": 0.1}
        config = {
            "env": {"id": OneSlowCopy()},
            "train": train,
            "eval": {"episodes": 1},
            "record": True,
        }
        ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
        run = distql.train(config)
        assert_whole(run)
        steps = sorted(run.folder.last_checkpoint().ledger["steps"])
        assert sum(steps) == 3000
        assert steps[0] < 300  # the slow one held nobody up

        with pytest.raises(distql.DistqlError, match="the motor stalled"):
            distql.train(
                {"env": toy("Faulty", fault="raise"), "train": {"workers": 2, "retries": 0}}
            )
        assert ray.is_initialized()
        whole_machine = ray.remote(num_cpus=ray.cluster_resources()["CPU"])(lambda: "ran")
        assert ray.get(whole_machine.remote(), timeout=60) == "ran"
