"""Usage: python -m benchmarks [NAME ...]. With no name, the core speed figures."""

import importlib
import sys

for name in sys.argv[1:] or ["speed"]:
    print(f"\n| {name} | measured | target |\n|---|---|---|")
    for figure in importlib.import_module(f"benchmarks.{name}").measure():
        print(f"| {figure.what} | {figure.measured} | {figure.target} |", flush=True)
