from support import cli


def test_a_small_grid_prints_its_arrows_and_its_table(maze):
    shown = cli("show", maze.folder).stdout
    assert "\n  → → ↓\n  # X ↓\n  # # G\n" in shown
    rows = [line.split() for line in shown[shown.index("Q-table") :].splitlines()[1:]]
    assert rows[0] == ["state", "↑", "→", "↓", "←"]
    assert rows[-1] == ["5", "1", "4", "*10", "-5"]  # -1 + 4/2, -1 + 10/2, the goal, the trap


def test_cells_and_actions_never_tried_are_marked(trained):
    env = {"id": "gridworld", "kwargs": {"map": ["S#.", "G#."]}}
    shown = cli("show", trained(env, {"train.steps": 1}).folder).stdout
    assert "  G # ·\n" in shown
    assert len(shown.splitlines()[-1].replace("*", "").split()) == 2  # a state and one value


def test_a_large_grid_prints_no_table(trained):
    run = trained(
        {"id": "gridworld", "kwargs": {"size": [50, 50]}}, {"train.steps": 100, "eval.episodes": 0}
    )
    shown = cli("show", run.folder).stdout
    assert "Q-table" not in shown
    assert "#" not in shown


def test_each_agent_of_a_game_has_a_table(climbing):
    shown = cli("show", climbing.folder).stdout
    for agent in climbing.agents:
        row = shown.split(f"Q-table of {agent}")[1].splitlines()[2].split()[1:]
        assert row[climbing.act(0, agent)] == f"*{climbing.q_values(0, agent).max():.4g}"
