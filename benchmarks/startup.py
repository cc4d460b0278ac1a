"""What a run costs besides its steps: compiling, starting, memory, and asking for an action."""

import os
import sys
import tempfile
import timeit

import gymnasium

import distql
from benchmarks.common import CONFIGS, Figure, best_seconds, compile_bytecode, measured_process

BARE_RAY = """
from distql.training.ray_start import private_ray
with private_ray():
    import ray
    @ray.remote(num_cpus=0)
    class Idle:
        def ready(self):
            pass
    ray.get([actor.ready.remote() for actor in [Idle.remote() for _ in range(3)]])
"""

FIRST_RUNS = {
    "Taxi": ["train.workers=1"],
    "Taxi with planning": ["train.planning=true"],
    "Acrobot with tiles and traces": ["env.id=Acrobot-v1", "learner.algorithm=sarsa_lambda"],
    "a mixed team that records": [
        "env.id=climbing",
        "learner={algorithm: wolf_phc, agents: {agent_1: {algorithm: lenient}}}",
        "record=true",
    ],
}


def taxi(*settings):
    assignments = [word for setting in settings for word in ("--set", setting)]
    return [sys.executable, "-m", "distql", "run", CONFIGS / "taxi.yaml", *assignments]


def measure():
    compile_bytecode()
    brief = ["train.steps=1000", "eval.episodes=2"]
    for name, settings in FIRST_RUNS.items():
        with tempfile.TemporaryDirectory() as cache:
            empty = os.environ | {"DISTQL_CACHE_DIR": cache}
            command = [*taxi(*brief, *settings), "--no-ray"]
            cold, warm = (measured_process(command, empty).seconds for _ in range(2))
        yield Figure(f"Compiling {name}", f"{cold - warm:.1f} s; a later run {warm:.2f} s", "10 s")
    ours, bare = best_seconds(taxi(*brief)), best_seconds([sys.executable, "-c", BARE_RAY])
    yield Figure(f"A Ray run beyond a bare Ray's {bare:.1f} s", f"{ours - bare:.1f} s", "1.5 s")
    peaks = [measured_process(taxi(f"train.steps={n}", "train.workers=1")) for n in ("2e7", "2e8")]
    measured = " and ".join(f"{peak.megabytes:.0f} MB" for peak in peaks)
    yield Figure("Peak memory at 2×10⁷ and 2×10⁸ steps", measured, "the same")
    for env_id in ("FrozenLake-v1", "Taxi-v4", "CartPole-v1"):
        act, step = act_and_step_seconds(env_id)
        yield Figure(
            f"`run.act` on {env_id}", f"{act * 1e6:.1f} µs", f"its step: {step * 1e6:.1f} µs"
        )


def act_and_step_seconds(env_id):
    env = gymnasium.make(env_id)
    obs, info = env.reset(seed=0)
    with tempfile.TemporaryDirectory() as folder:
        run = distql.train({"env": {"id": env_id}, "train": {"steps": 10_000}}, folder)
        action = run.act(obs, mask=info.get("action_mask"))
    act = min(timeit.repeat(lambda: run.act(obs, mask=info.get("action_mask")), number=2000)) / 2000
    return act, min(timeit.repeat(lambda: env.step(action), env.reset, number=2, repeat=2000)) / 2
