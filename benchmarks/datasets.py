"""What recording costs in time and space, and the memory that a large dataset needs."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import distql
from benchmarks.common import CONFIGS, Figure, textbook_rate, training_rate

TAXI = CONFIGS / "taxi.yaml"
ALONE = {"train.workers": 1, "eval.episodes": 0}


def recording(steps=50_000_000):
    with tempfile.TemporaryDirectory() as folder:
        run = distql.train(TAXI, folder, overrides=ALONE | {"train.steps": steps, "record": True})
        rate, size = run.summary["steps_per_second"], run.dataset.manifest["bytes"] / steps
    ratio = rate / textbook_rate("Taxi-v4", steps=min(steps, 150_000))
    yield Figure("Taxi, recording", f"{rate / 1e6:.1f}M rows/s, {ratio:.0f}× textbook", "60×")
    yield Figure("Taxi, bytes a row", f"{size:.2f}", "at most 6")


def python_environment(steps=300_000, repeats=3):
    values = ALONE | {"train.steps": steps, "env.compiled": False}
    pairs = [
        [training_rate(TAXI, values | {"record": record}) for record in (False, True)]
        for _ in range(repeats)
    ]
    plain, recorded = map(max, zip(*pairs, strict=True))
    yield Figure("Python Taxi, speed lost to recording", f"{1 - recorded / plain:.1%}", "under 10%")


def peak_megabytes(code):
    """Of a process of its own, on Linux. `ru_maxrss` would count this process's peak too."""
    script = f"import distql\n{code}\nprint(open('/proc/self/status').read())"
    status = subprocess.check_output([sys.executable, "-c", script], text=True)
    return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024 / 1e6


def large_dataset(rows=100_000_000):
    values = ALONE | {"train.steps": rows, "record": True}
    with tempfile.TemporaryDirectory() as folder:
        run, out = (str(Path(folder, name)) for name in ("run", "out"))
        files = f"map(pq.ParquetFile, glob.glob({out!r} + '/data/*'))"
        stages = {
            "recorded": f"distql.train({str(TAXI)!r}, {run!r}, overrides={values!r})",
            "exported to Parquet": f"distql.export({run!r}, 'parquet', {out!r})",
            "streamed as episodes": (
                f"assert sum(len(e.rewards) for e in distql.load({run!r}).episodes()) == {rows}"
            ),
            "streamed from Parquet": (
                "import glob, pyarrow.parquet as pq\n"
                f"assert sum(len(b) for file in {files} for b in file.iter_batches()) == {rows}"
            ),
        }
        for what, code in stages.items():
            peak = f"{peak_megabytes(code):.0f} MB at the peak"
            yield Figure(f"{rows / 1e6:g}M rows {what}", peak, "under 1 GB")


def measure():
    yield from recording()
    yield from python_environment()
    yield from large_dataset()
