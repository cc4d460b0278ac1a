import base64
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import cli

import distql

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
SCRIPT = "</pre><script>document.title='ran'</script>"
#: Appended to a copy of the page, without its policy against scripts, to see it as a reader does.
PROBE = """<script>addEventListener("load", () => document.body.dataset.seen = JSON.stringify([
  [...document.images].filter(image => image.naturalWidth && image.width > 400).length,
  document.documentElement.scrollWidth <= innerWidth, document.scripts.length]))</script>"""


def page_of(*folders):
    result = cli("report", *folders)
    assert result.exit_code == 0, result.output
    return Path(result.stdout.strip()).read_text("utf-8")


def figure_texts(page):
    images = map(base64.b64decode, re.findall(r'base64,([^"]+)"', page))
    return {text for svg in images for text in ElementTree.fromstring(svg).itertext()}


@pytest.fixture(scope="module")
def hostile(trained, corridor):
    env = {"id": f"{corridor}:Corridor", "kwargs": {"note": SCRIPT}, "max_episode_steps": 20}
    return trained(env, {"train.steps": 2000})


def test_the_page_opens_with_the_result_and_fetches_nothing(maze):
    page = page_of(maze.folder)
    assert Path(maze.folder.location, "report.html").exists()
    order = ["which reaches the optimum of 7", "Nothing looks wrong", "<img"]
    assert sorted(order, key=page.index) == order
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="(.*?)"', page))


def test_names_stay_text_in_the_page_and_in_figures(hostile):
    page = page_of(shutil.copytree(hostile.folder.location, "<script>"))
    assert "<script" not in page
    assert "&lt;script&gt;document.title" in page
    assert "<script>$a^$" in figure_texts(page)


def test_a_report_runs_none_of_the_users_code(hostile, corridor):
    folder = Path(shutil.copytree(hostile.folder.location, "run"))
    trap = Path("trap.py").absolute()
    trap.write_text("raise SystemExit('the report ran this')")
    config = (folder / "config.yaml").read_text()
    config = config.replace(str(corridor), str(trap)).replace("q_learning", f"{trap}:Rule")
    (folder / "config.yaml").write_text(config)
    assert "Histogram of Q" in figure_texts(page_of(folder))


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
def test_a_browser_shows_every_figure_and_runs_no_script(hostile):
    page = page_of(hostile.folder)
    Path("probed.html").write_text(re.sub(r"<meta http-equiv.*", "", page) + PROBE, "utf-8")
    flags = ["--headless", "--disable-gpu", "--user-data-dir=profile", "--window-size=1280,800"]
    flags += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    flags += ["--disable-quic", "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [CHROMIUM, *flags, "--dump-dom", Path("probed.html").absolute().as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    figures, fits, scripts = json.loads(re.search(r'data-seen="(.*?)"', shown)[1])
    assert (figures, fits, scripts) == (page.count("<figure"), True, 1)
    assert "<title>ran" not in shown


@pytest.mark.parametrize("status", ["running", "interrupted"])
def test_an_unfinished_run_has_a_page(maze, status):
    folder = Path(shutil.copytree(maze.folder.location, "run"))
    (folder / "summary.json").write_text(json.dumps(maze.summary | {"status": status, "eval": {}}))
    page = page_of(folder)
    assert f">{status}<" in page
    assert "The training return has gone from" in page


def test_a_run_that_failed_in_its_first_round_has_a_page(corridor):
    env = {"id": f"{corridor}:Corridor", "kwargs": {"breaks_at": 300}}
    with pytest.raises(distql.DistqlError):
        distql.train({"env": env, "train": {"steps": 5000, "retries": 0}}, "run")
    assert "No training has been saved yet" in page_of("run")


def test_a_run_of_one_step_has_a_page(trained):
    assert "Return" in figure_texts(page_of(trained("gridworld", {"train.steps": 1}).folder))


def test_a_two_way_sweep_has_a_heat_map_of_its_table():
    sweep = {"learner.alpha": [0.1, 0.5], "learner.epsilon": [0.1, 0.2, 1.0]}
    config = {"env": {"id": "climbing"}, "train": {"steps": 500}, "trials": 4, "sweep": sweep}
    study = distql.train(config, "study", ray=False)
    drawn = distql.figures(study)
    axes = drawn["heat-map"].axes[0]
    assert (axes.get_ylabel(), axes.get_xlabel()) == tuple(sweep)
    rows = study.results.to_pylist()
    cell = [
        r["mean_return"] for r in rows if (r["learner.alpha"], r["learner.epsilon"]) == (0.5, 0.1)
    ]
    assert axes.images[0].get_array()[1, 0] == pytest.approx(sum(cell) / 4)
    assert len(drawn["curves"].axes[0].collections) == 6  # a band each
    crossed = drawn["cross-play-0"].axes[0].images[0].get_array()
    worst = min(study.table, key=lambda variant: variant["cross_play"] - variant["mean"])
    assert crossed.tolist() == worst["cross_play_matrix"]
    assert page_of("study").count("<tr>") == 1 + 6
    assert "is a study, and this needs a single run" in cli("replay", "study").stderr


def test_a_sweep_of_workers_shows_the_steps_that_each_took():
    train = {"steps": 50_000, "sync_every": 50, "stop": {"score": "solved"}}
    config = {"env": {"id": "gridworld"}, "train": train, "eval": {"episodes": 0, "every": 200}}
    study = distql.train(config | {"sweep": {"train.workers": [4, 1]}}, "study", ray=False)
    measured, ideal = distql.figures(study)["steps-against-workers"].axes[0].lines
    four, one = study.results["steps"].to_pylist()
    assert measured.get_xydata().tolist() == [[1, one], [4, four / 4]]
    assert ideal.get_xydata().tolist() == [[1, one], [4, one / 4]]


def test_runs_that_differ_only_in_their_seeds_are_pooled(trained):
    runs = [
        trained("gridworld", {"train.steps": 5000, "learner.gamma": gamma, "seed": seed})
        for gamma, seed in ((0.9, 0), (0.9, 1), (0, 0))
    ]
    page = page_of(*(run.folder for run in runs))
    assert "<th>learner.gamma</th>" in page
    assert "The best mean score is 5 over 2 runs" in page
    assert page.count("<tr>") == 1 + 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report", "nowhere"], "there is no folder nowhere"),
        (["report", "."], "is not a run"),
        (["report", "RUN", "--format", "pdf"], "--format needs --figures"),
        (["report", "RUN", "--out", "."], "is a folder; name a file"),
        (["replay", "RUN", "--text", "--values"], "takes no --values"),
        (["replay", "RUN", "--best"], "set `eval.every`"),
    ],
)
def test_bad_usage_is_refused(maze, arguments, message):
    result = cli(*(maze.folder if word == "RUN" else word for word in arguments))
    assert (result.exit_code, message in result.stderr) == (2, True)
