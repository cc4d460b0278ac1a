"""distql against other libraries, on the same tasks and the same single core.

Each peer is installed from the package registry into an environment of its own, made with
$PEER_PYTHON (python3.13 by default) under ~/.cache/distql-peers.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import CONFIGS, Figure, compile_bytecode, measured_process
from distql.config.env import EnvSettings
from distql.envs.exact import policy_return
from distql.envs.opening import open_task

LAKE, TAXI = "FrozenLake8x8-v1", "Taxi-v4"
#: ε for measuring rates, and the one that took the peers to Taxi's optimum soonest.
GREEDY, EXPLORING = 0.05, 0.9
#: Each peer's steps for about a second's work, and the widths to try.
PEERS = {
    "textbook": (150_000, [1]),
    "dist-classicrl": (150_000, [16, 128]),
    "bettermdptools": (50_000, [1]),
    "envpool": (1_500_000, [32, 256, 2048]),
    "gymnax": (8_000_000, [1, 64, 512, 4096]),
}


def python_of(peer):
    if peer == "textbook":
        return sys.executable
    home = Path.home() / ".cache/distql-peers" / peer
    if not home.exists():
        subprocess.run(
            [os.environ.get("PEER_PYTHON", "python3.13"), "-m", "venv", home], check=True
        )
        subprocess.run([home / "bin/pip", "install", "--quiet", peer], check=True)
    return home / "bin/python"


def run_peer(peer, env_id, steps, width, epsilon=GREEDY):
    script = Path(__file__).with_name("peer_scripts") / f"with_{peer.replace('-', '_')}.py"
    cost = measured_process(
        [python_of(peer), script, env_id, str(steps), str(width), str(epsilon)], one_core=True
    )
    return cost, json.loads(cost.output[cost.output.index('{"rate"') :].splitlines()[0])


def run_distql(settings, environment=None):
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "distql", "run", CONFIGS / "taxi.yaml", "--out", out]
        for setting in ["train.workers=1", "eval.episodes=0", "learner.alpha=1", *settings]:
            command += ["--set", setting]
        cost = measured_process(command, environment, one_core=True)
        return cost, json.loads(Path(out, "summary.json").read_text())


def rate_figures(env_id):
    cost, summary = run_distql([f"env.id={env_id}", f"learner.epsilon={GREEDY}"])
    ours, fastest = summary["steps_per_second"], 0.0
    yield Figure(f"{env_id}: distql", f"{ours:,.0f} steps/s, {cost.megabytes:.0f} MB")
    for peer, (steps, widths) in PEERS.items():
        if peer == "gymnax" and env_id == TAXI:
            continue
        tries = {width: run_peer(peer, env_id, steps, width) for width in widths}
        best = max(widths, key=lambda width: tries[width][1]["rate"])
        for width in sorted({best, *[1] * (1 in widths)}):
            cost, result = tries[width]
            measured = f"{result['rate']:,.0f} steps/s, {cost.megabytes:.0f} MB"
            yield Figure(f"{env_id}: {peer}, width {width}", measured)
            fastest = max(fastest, result["rate"])
    yield Figure(f"{env_id}: distql against the fastest peer", f"{ours / fastest:.1f}×", "4×")


def time_to_optimum_figures():
    """Each peer gets the smallest budget, of a ladder, at which its policy is optimal."""
    model = open_task(EnvSettings(id=TAXI), 0).model
    for peer, (_, widths) in PEERS.items():
        for steps in () if peer == "gymnax" else (int(50_000 * 1.3**n) for n in range(20)):
            cost, result = run_peer(peer, TAXI, steps, widths[len(widths) // 3], EXPLORING)
            greedy = np.where(model.legal[:, 0], result["q"], -np.inf).argmax(axis=1)
            if policy_return(model, 1.0, 200, greedy) > 7.93 - 1e-9:
                yield Figure(f"To Taxi's optimum: {peer}, {steps:,} steps", f"{cost.seconds:.2f} s")
                break
    settings = ["train.steps=1e6", f"learner.epsilon={EXPLORING}"]
    with tempfile.TemporaryDirectory() as cache:
        for state in ("cold", "warm"):
            cost, summary = run_distql(settings, os.environ | {"DISTQL_CACHE_DIR": cache})
            assert summary["eval"]["exact_return"] > 7.93 - 1e-9
            yield Figure(f"To Taxi's optimum: distql, {state}", f"{cost.seconds:.2f} s")


def measure():
    compile_bytecode()
    yield from rate_figures(LAKE)
    yield from rate_figures(TAXI)
    yield from time_to_optimum_figures()
