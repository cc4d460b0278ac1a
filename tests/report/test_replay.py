import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence
from support import cli


def frames_of(*arguments):
    result = cli("replay", *arguments)
    assert result.exit_code == 0, result.output
    with Image.open(result.stdout.strip()) as gif:
        return [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)


def test_text_frames_follow_the_only_way_to_the_goal(maze):
    frames = cli("replay", maze.folder, "--text").stdout.strip().split("\n\n")
    assert [frame.splitlines()[0] for frame in frames] == [
        "step 0",
        "step 1  action →  return -1",
        "step 2  action →  return -2",
        "step 3  action ↓  return -3",
        "step 4  action ↓  return 7",
    ]
    assert frames[3].splitlines()[1:] == ["S . .", "# X @", "# # G"]


def test_the_agent_moves_across_the_gif(maze):
    frames = np.array(frames_of(maze.folder), int)
    assert Path(maze.folder.location, "replay.gif").exists()
    is_disc = np.abs(frames - (0xD5, 0x5E, 0x00)).sum(axis=-1) < 30
    is_disc &= ~is_disc.all(axis=0)  # the goal's star has the same colour
    places = np.array([np.argwhere(frame).mean(axis=0) for frame in is_disc[:4]])
    moves = np.diff(places, axis=0)
    assert (moves / np.abs(moves).max()).round().tolist() == [[0, 1], [0, 1], [1, 0]]


def test_an_episode_that_is_cut_short_says_so(maze):
    result = cli("replay", maze.folder, "--text", "--steps", 2)
    assert "step 3" not in result.stdout
    assert "goes on after step 2" in result.stderr


def test_the_values_are_animated_over_the_snapshots(maze):
    assert len(frames_of(maze.folder, "--values", "--out", "made/values.gif")) == 10


def test_an_environment_with_no_renderer_shows_its_observations(trained, corridor):
    env = {"id": f"{corridor}:Corridor", "max_episode_steps": 20}
    run = trained(env, {"train.steps": 2000, "train.snapshots": 0})
    last = cli("replay", run.folder, "--text").stdout.strip().split("\n\n")[-1]
    assert last == "step 3  action 1  return -3\nagent_0 sees 3"
    assert len(frames_of(run.folder)) == 4
    assert "set `train.snapshots`" in cli("replay", run.folder, "--values").stderr


def test_taxi_uses_its_own_pictures_or_else_its_text(trained, monkeypatch):
    pytest.importorskip("pygame")
    run = trained("Taxi-v4", {"train.steps": 1000, "eval.episodes": 1})
    assert frames_of(run.folder, "--steps", 1)[0].shape[0] > 300  # its text is not so tall
    assert cli("replay", run.folder, "--text", "--steps", 1).stdout.count("@") == 2
    monkeypatch.setitem(sys.modules, "pygame", None)
    result = cli("replay", run.folder, "--steps", 1)
    assert (result.exit_code, "distql[render]" in result.stderr) == (0, True)


def test_a_game_replays_its_joint_action(climbing):
    actions = " ".join(str(climbing.act(0, agent)) for agent in climbing.agents)
    score = climbing.summary["eval"]["mean_return"]
    assert f"action {actions}  return {score:g}" in cli("replay", climbing.folder, "--text").stdout
