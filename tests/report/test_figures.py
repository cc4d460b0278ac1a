import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.quiver import Quiver
from support import cli

import distql
from distql.errors import UsageError
from distql.report import style
from distql.report.grids import block_means


def test_the_map_shows_the_values_and_moves_worked_out_by_hand(maze):
    """With γ = 0.5, -1 a step and 10 at the goal: 10, then 4, 1 and -0.5 going back."""
    axes = distql.figures(maze)["policy"].axes[0]
    values = axes.images[0].get_array().filled(np.nan)
    nan = np.nan
    np.testing.assert_allclose(values, [[-0.5, 1, 4], [nan, nan, 10], [nan, nan, nan]], atol=1e-3)
    (arrows,) = [drawn for drawn in axes.collections if isinstance(drawn, Quiver)]
    moves = dict(zip(map(tuple, arrows.XY), zip(arrows.U, arrows.V, strict=True), strict=True))
    assert moves == {(0, 0): (1, 0), (1, 0): (1, 0), (2, 0): (0, 1), (2, 1): (0, 1)}
    assert axes.yaxis_inverted()


def test_the_visits_add_up_to_the_steps(maze):
    assert distql.figures(maze)["visits"].axes[0].images[0].get_array().sum() == 20_000


def test_every_figure_has_a_title_and_labelled_axes_and_leaves_matplotlib_alone(maze, climbing):
    before = dict(matplotlib.rcParams)
    drawn = distql.figures(maze)
    assert {"throughput", "waiting", "disagreement", "residual", "entropy"} <= drawn.keys()
    for name, figure in [*drawn.items(), *distql.figures(climbing).items()]:
        axes = figure.axes[0]
        assert all([axes.get_title("left"), axes.get_xlabel(), axes.get_ylabel()]), name
    assert dict(matplotlib.rcParams) == before


def test_a_report_loads_neither_pyplot_nor_ray(maze):
    code = (
        f"import sys, distql; distql.write_report({maze.folder.location!r}, out='page.html');"
        "print({'matplotlib.pyplot', 'ray'} & sys.modules.keys())"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "set()\n"


def test_a_game_shows_each_agents_values_and_the_joint_actions(climbing):
    drawn = distql.figures(climbing)
    for number, agent in enumerate(climbing.agents):
        expected = climbing.q_values(0, agent)
        bars = drawn[f"values-{number}"].axes[0].patches
        np.testing.assert_allclose([bar.get_height() for bar in bars], expected)
        lines = drawn[f"action-values-{number}"].axes[0].lines
        np.testing.assert_allclose([line.get_ydata()[-1] for line in lines], expected)
    settled = tuple(climbing.act(0, agent) for agent in climbing.agents)
    assert drawn["joint-actions"].legends[0].get_texts()[0].get_text() == str(settled)


def test_a_slice_agrees_with_the_policy_and_tiles_give_true_values(trained):
    run = trained("MountainCar-v0", {"train.steps": 100_000, "eval.episodes": 2})
    assert run.config.encoder.tilings > 1
    drawn = distql.figures(run, dimensions=(1, 0))
    (image,) = drawn["values"].axes[0].images
    left, right, bottom, top = image.get_extent()
    assert (left, right, bottom, top) == pytest.approx((-0.07, 0.07, -1.2, 0.6))
    for row, column in ((45, 60), (30, 70), (60, 50)):
        position = bottom + (row + 0.5) / 120 * (top - bottom)
        speed = left + (column + 0.5) / 120 * (right - left)
        expected = run.q_values(np.array([position, speed])).max()
        assert image.get_array()[row, column] == pytest.approx(expected)
    with pytest.raises(UsageError, match=r"two of the dimensions \[0, 1\]"):
        distql.figures(run, dimensions=(0, 2))


@pytest.mark.parametrize(
    ("file_format", "opening"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_figures_are_saved_in_each_format(maze, file_format, opening):
    folder = maze.folder.location
    result = cli("report", folder, folder, "--figures", "paper", "--format", file_format)
    assert result.exit_code == 0
    assert Path(f"paper/curves.{file_format}").read_bytes().startswith(opening)


def test_block_means_leave_out_what_is_unknown():
    values = np.array([[1, 3, 5], [np.nan, 8, np.nan], [np.nan, np.nan, 2]])
    means, side = block_means(values, most=2)
    np.testing.assert_array_equal(means, [[4, 5], [np.nan, 2]])
    assert side == 2


@given(st.text("$\\^_{a<\x01", max_size=8))
def test_a_label_is_never_read_as_mathematics(text):
    assert not matplotlib.cbook.is_math_text(style.plain(text))
    assert style.plain(text).replace(r"\$", "$") == text.replace("\x01", " ")
