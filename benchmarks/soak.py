"""100 seeded random kills of one recorded run, which must end as an undisturbed one does."""

import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

import distql
from benchmarks.common import Figure
from distql.config.yaml_files import to_yaml

KILLS = 100
CONFIG = {
    "env": {"id": "Taxi-v4", "kwargs": {"is_rainy": True}},
    "train": {"steps": 10**9, "workers": 2, "sync_every": 500, "checkpoint_every": 0.05},
    "eval": {"episodes": 2},
    "record": True,
}
#: A driver without Ray starts several times faster, and writes the same files.
EVENTS = {"actor": 35, "SIGKILL": 4, "SIGTERM": 3, "SIGINT": 3}
EVENTS |= {"SIGKILL, no Ray": 40, "SIGTERM, no Ray": 8, "SIGINT, no Ray": 7}


def steps_saved(out):
    return max(
        (int(path.stem.partition("-")[2]) for path in out.glob("checkpoint-*.npz")), default=0
    )


def descendants(process):
    with suppress(psutil.Error):
        return process.children(recursive=True)
    return []


def is_actor(process):
    with suppress(psutil.Error):
        return "ray::Box" in "".join(process.cmdline())


def is_alive(process):
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE


def wait_for_progress(driver, out):
    saved = steps_saved(out)
    while steps_saved(out) == saved:
        assert driver.poll() is None, driver.stderr.read()
        time.sleep(0.005)


def disturb(folder, rng):
    """Returns the longest time from a signal to the resume command, and processes left behind."""
    events = list(Counter(EVENTS).elements())
    rng.shuffle(events)
    actor_kills = Counter(rng.randrange(10) for _ in range(EVENTS["actor"]))
    out, slowest, left, on_ray = folder / "out", 0.0, 0, 0
    for event in (event for event in events if event != "actor"):
        name, _, no_ray = event.partition(", ")
        command = [
            sys.executable,
            "-m",
            "distql",
            "run",
            folder / "c.yaml",
            "--out",
            out,
            "--resume",
        ]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        driver = psutil.Popen(command + ["--no-ray"] * bool(no_ray), **pipes)
        for _ in range(0 if no_ray else actor_kills[on_ray]):
            wait_for_progress(driver, out)
            time.sleep(rng.uniform(0, 0.1))
            rng.choice(list(filter(is_actor, descendants(driver)))).kill()
            next(line for line in driver.stderr if "was lost" in line)
        on_ray += not no_ray
        wait_for_progress(driver, out)
        time.sleep(rng.uniform(0, 0.1))
        family, sent = descendants(driver), time.monotonic()
        driver.send_signal(getattr(signal, name))
        driver.wait()
        if name != "SIGKILL":
            assert "distql resume" in driver.stderr.read()
            slowest = max(slowest, time.monotonic() - sent)
            left += sum(map(bool, map(is_alive, family)))
        for process in family:
            with suppress(psutil.Error):
                process.kill()
    return slowest, left


def sorted_rows(run):
    return run.trajectories.to_table().sort_by([("eps_id", "ascending"), ("t", "ascending")])


def measure():
    assert sum(EVENTS.values()) == KILLS
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "c.yaml").write_text(to_yaml(CONFIG | {"learner": {"epsilon": 0.2}}))
        slowest, left = disturb(folder, random.Random(0))
        end = {"train.steps": steps_saved(folder / "out") + 10_000}
        run = distql.resume(folder / "out", overrides=end, ray=False)
        calm = distql.train(folder / "c.yaml", folder / "calm", overrides=end, ray=False)
        steps, rows = run.summary["steps"], sorted_rows(run)
        same_tables = all(map(np.array_equal, run.policy.rows, calm.policy.rows))
        counts = steps == len(rows) == run.policy.rows.cells[:, 0].sum()
        yield Figure(
            f"Steps, visits and rows agree after {KILLS} kills ({steps:,})", str(counts), "True"
        )
        yield Figure("Tables equal an undisturbed run's", str(same_tables), "True")
        yield Figure(
            "Sorted rows equal an undisturbed run's", str(rows.equals(sorted_rows(calm))), "True"
        )
    yield Figure("The slowest exit after SIGINT or SIGTERM", f"{slowest:.1f} s", "3 s")
    yield Figure("Processes left after those", str(left), "0")
