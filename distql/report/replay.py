"""One episode of a policy, frame by frame. This needs the environment."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from rich.text import Text

from distql.envs.bridge import Bridge
from distql.envs.frame import NO_ACTION
from distql.envs.task import Task
from distql.formatting import number
from distql.learning import tally
from distql.report import gifs
from distql.report.cameras import Camera, OverGrid, choose_camera
from distql.report.readings import numbers_label
from distql.run import Actor
from distql.training.evaluation import reopen_task
from distql.training.trials import Trial, play_here


class Replay:
    """`tell` hears of anything that the frames do not show."""

    def __init__(
        self, run: Actor, steps: int, seed: int | None, tell: Callable[[str], None]
    ) -> None:
        self._run, self._tell = run, tell
        self._task = task = reopen_task(run.config, run.policy)
        horizon = min(steps, task.time_limit or steps)
        self._trial = Trial(1, horizon, run.config.seed if seed is None else seed)

    def as_text(self) -> list[Text]:
        camera, frames = choose_camera(self._run, self._task, True, self._tell), []
        self._film(camera, lambda b, caption: frames.append(Text(f"{caption}\n") + camera.text(b)))
        return frames

    def as_gif(self) -> bytes:
        camera = choose_camera(self._run, self._task, False, self._tell)
        film = gifs.Film(steady=isinstance(camera, OverGrid))
        self._film(camera, lambda bridge, caption: film.add(camera.picture(bridge), caption))
        return film.encoded(camera.milliseconds)

    def _film(self, camera: Camera, shoot: Callable[[Bridge, str], None]) -> None:
        """The episode is an evaluation's, played through a bridge that also takes the frames."""
        task = self._task

        class Filming(task.bridge):  # type: ignore[name-defined]
            steps, total = 0, 0.0

            def reset(self, seed: int | None) -> None:
                super().reset(seed)
                shoot(self, "step 0")

            def step(self) -> None:
                super().step()
                self.steps += 1
                self.total += task.team_share * self.frame.reward.sum()
                taken = _taken(task, self)
                shoot(self, f"step {self.steps}  action {taken}  return {number(self.total)}")

        options = {"render_mode": camera.render_mode} if camera.render_mode else {}
        filmed = replace(task, compiled=None, bridge=Filming, make=partial(task.make, **options))
        was_cut = play_here(filmed, self._run.policy, self._trial).sums[tally.CAPPED]
        if was_cut and self._trial.horizon != task.time_limit:
            self._tell(f"The episode goes on after step {self._trial.horizon:,}; see --steps.")


def _taken(task: Task, bridge: Bridge) -> str:
    if task.grid:
        return task.grid.arrows[bridge.frame.action[0]]
    chosen = zip(task.interface.actions, bridge.frame.action, strict=True)
    return " ".join("-" if n == NO_ACTION else numbers_label(own[n]) for own, n in chosen)
