import json
import shlex
import subprocess
from importlib.metadata import distribution

import jsonschema
from support import ROOT

from distql.cli import main
from distql.config.reading import Source
from distql.config.yaml_files import Document

CLUSTER = ROOT / "cluster"


def test_the_launcher_file_fits_rays_schema():
    schema = json.loads(
        distribution("ray").locate_file("ray/autoscaler/ray-schema.json").read_text()
    )
    launcher = Document.read(CLUSTER / "launcher.yaml").data
    assert list(jsonschema.Draft7Validator(schema).iter_errors(launcher)) == []


def test_the_ray_job_runs_a_valid_command_on_the_images_ray():
    job = Document.read(CLUSTER / "rayjob.yaml").data["spec"]
    _, name, *arguments = shlex.split(job["entrypoint"])
    given = main.commands[name].make_context(name, arguments).params
    config = Source.of(ROOT / given["config"]).with_assignments(given["assignments"]).validate()
    [group] = job["rayClusterSpec"]["workerGroupSpecs"]
    cpus = int(group["template"]["spec"]["containers"][0]["resources"]["limits"]["cpu"])
    assert config.train.workers == group["replicas"] * cpus
    assert f"ray=={job['rayClusterSpec']['rayVersion']}" in (CLUSTER / "Dockerfile").read_text()


def test_the_slurm_script_parses():
    assert subprocess.run(["bash", "-n", CLUSTER / "slurm.sh"]).returncode == 0
