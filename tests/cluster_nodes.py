"""Three real Ray nodes, each in a network namespace of its own, with no route off this machine."""

import os
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

HEAD = "10.77.0.1"
ADDRESS = f"{HEAD}:6379"
RAY = str(Path(sys.executable).with_name("ray"))


def can_make_namespaces():
    try:
        command = ["unshare", "--net", "--mount", "--pid", "--fork", "ip", "link"]
        return subprocess.run(command, capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)
    return result


class Node:
    """Killing its first process ends everything on it. `private` folders start empty there."""

    def __init__(self, environment, private=()):
        self.environment = environment
        hide = "".join(f"mount -t tmpfs none {folder} &&" for folder in private)
        script = f"{hide} ip link set lo up && echo ready && exec sleep infinity"
        spaces = ["--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
        self.holder = subprocess.Popen(
            ["unshare", *spaces, "sh", "-c", script], stdout=subprocess.PIPE
        )
        assert self.holder.stdout.readline() == b"ready\n"
        self.pid = (
            Path(f"/proc/{self.holder.pid}/task/{self.holder.pid}/children").read_text().strip()
        )

    def popen(self, *command, cwd="/", env=None, **options):
        enter = ["nsenter", "-t", self.pid, "--net", "--mount", "--pid", f"--wdns={cwd}"]
        environment = self.environment | (env or {})
        return subprocess.Popen([*enter, *map(str, command)], env=environment, text=True, **options)

    def run(self, *command, **options):
        process = self.popen(*command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
        output = process.communicate(timeout=300)[0]
        return process.returncode, output

    def shell(self, script):
        code, output = self.run("sh", "-ec", script)
        assert code == 0, output

    def kill(self):
        self.holder.kill()
        self.holder.wait()


@contextmanager
def home_for_ray():
    """A cluster config in the home folder keeps Ray from looking up cloud metadata."""
    with tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp", ignore_cleanup_errors=True) as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
        cache = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        yield os.environ | {
            "HOME": home,
            "XDG_CACHE_HOME": cache,
            "RAY_TMPDIR": home,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1",
        }


@contextmanager
def three_nodes(heads_own_folder):
    with home_for_ray() as environment:
        head = Node(environment)
        nodes = [head]
        try:
            head.shell(
                f"ip link add hub type bridge; ip addr add {HEAD}/24 dev hub; ip link set hub up"
            )
            options = "--num-cpus=1 --object-store-memory=200000000 >$HOME/log 2>&1"
            head.shell(f"{RAY} start --head --node-ip-address={HEAD} {options}")
            private = [heads_own_folder, Path(environment["RAY_TMPDIR"], "ray")]
            for number in (2, 3):
                nodes.append(node := Node(environment, private))
                link = f"link add to{number} type veth peer name eth0 netns {node.pid}"
                subprocess.run(
                    ["nsenter", "-t", head.pid, "--net", "ip", *link.split()], check=True
                )
                head.shell(f"ip link set to{number} master hub up")
                ip = f"10.77.0.{number}"
                node.shell(f"ip addr add {ip}/24 dev eth0; ip link set eth0 up")
                node.shell(f"{RAY} start --address={ADDRESS} --node-ip-address={ip} {options}")
            yield nodes
        finally:
            for node in nodes:
                node.kill()
