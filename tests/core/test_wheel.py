import os
import subprocess
import sys
from pathlib import Path

from support import COMMAND, ROOT


def test_a_wheel_works_away_from_the_checkout():
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path.cwd()]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = Path().glob("*.whl")
    subprocess.run([sys.executable, "-m", "zipfile", "-e", wheel, "site"], check=True)

    def output(*command):
        environment = os.environ | {"PYTHONPATH": "site"}
        return subprocess.check_output(command, env=environment, text=True)

    assert "site" in output(sys.executable, "-c", "import distql; print(distql.__file__)")
    Path("t.yaml").write_text(output(*COMMAND, "init", "cliffwalking"))
    assert "exact    -13" in output(*COMMAND, "run", "t.yaml")
    assert "climbing" in output(*COMMAND, "list")
