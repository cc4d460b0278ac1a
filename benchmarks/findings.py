"""That no shipped config raises a finding. Studies are left out: findings are about one run."""

import tempfile

import distql
from benchmarks.common import Figure
from distql.config.reading import Source
from distql.config.shipped import shipped_configs
from distql.report.evidence import Evidence
from distql.report.verdict import judge


def measure(names=None):
    for name, path in shipped_configs().items():
        if Source.of(path).data.keys() & {"trials", "sweep"} or (names and name not in names):
            continue
        with tempfile.TemporaryDirectory() as folder:
            run = distql.train(path, folder, ray=False)
            found = ", ".join(finding.name for finding in distql.findings(run)) or "none"
            yield Figure(f"findings on {name}", f"{found}. {judge(Evidence(run)).sentence}", "none")
