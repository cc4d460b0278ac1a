"""Every command, and its Python call, on an input and on one ten times the size."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import distql
from benchmarks.common import Figure, compile_bytecode, measured_process
from distql.config.yaml_files import to_yaml


def grid(scale):
    side = int((100_000 * scale) ** 0.5)
    env = {"id": "gridworld", "kwargs": {"size": [side, side], "slip": 0.1}}
    return {"env": env, "train": {"steps": 2_000_000 * scale}, "eval": {"episodes": 2}}


def game(scale):
    rng, count = np.random.default_rng(0), 400 * scale
    tables = {"payoffs": 10, "next": count}
    states = {
        state: {key: rng.integers(most, size=(3, 3)).tolist() for key, most in tables.items()}
        for state in range(count)
    }
    env = {"id": "matrix", "kwargs": {"states": states}}
    return {"env": env, "train": {"steps": 2_000_000 * scale}, "eval": {"episodes": 2}}


def study(scale):
    sweep = {"learner.alpha": np.linspace(0.01, 1, 200 * scale).tolist()}
    return {"env": {"id": "climbing"}, "train": {"steps": 1000}, "trials": 5, "sweep": sweep}


def jobs(config, scale, path, out):
    """Each command's arguments, and the call that does the same if there is one."""
    is_study, rows = "sweep" in config, 1_000_000 * scale
    key, more = ("trials", 6) if is_study else ("train.steps", 2 * config["train"]["steps"])
    yield ["check", path], None
    yield ["run", path, "--out", out], lambda: distql.train(path, out)
    yield (
        ["resume", out, "--set", f"{key}={more}"],
        lambda: distql.resume(out, overrides={key: more}),
    )
    yield ["show", out], None
    yield ["report", out], lambda: distql.write_report(out)
    if is_study:
        yield ["eval", out, "--run", 7], lambda: distql.load(out).run(7).evaluate()
        return
    yield ["eval", out], lambda: distql.load(out).evaluate()
    yield ["replay", out, "--steps", 100], None
    data, table = f"{out}.data", f"{out}.parquet"
    yield (
        ["collect", out, "--steps", rows, "--out", data],
        lambda: distql.collect(out, data, steps=rows),
    )
    yield (
        ["export", data, "--to", "parquet", "--out", table],
        lambda: distql.export(data, "parquet", table),
    )


def seconds_by_command(config, scale):
    """Of the whole command, and then of the call in this process."""
    with tempfile.TemporaryDirectory() as folder:
        path, seconds = Path(folder, "config.yaml"), {}
        path.write_text(to_yaml(config))
        for words, _ in jobs(config, scale, path, f"{folder}/command"):
            command = [sys.executable, "-m", "distql", *map(str, words)]
            seconds[words[0]] = [measured_process(command).seconds]
        for words, call in jobs(config, scale, path, f"{folder}/call"):
            if call:
                started = time.perf_counter()
                call()
                seconds[words[0]].append(time.perf_counter() - started)
        return seconds


def measure():
    compile_bytecode()
    for make in (grid, game, study):
        seconds_by_command(make(1), 1)  # compiles
        small, large = (seconds_by_command(make(scale), scale) for scale in (1, 10))
        for name in small:
            pairs = [
                f"{a:.1f} and {b:.1f} s" for a, b in zip(small[name], large[name], strict=True)
            ]
            yield Figure(f"{make.__name__}: {name}", "; from Python ".join(pairs), "at most 10×")
