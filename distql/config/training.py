"""The `train` and `eval` sections."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from distql.config.base import Count, NonNegative, Number, Positive, Settings, Whole


class StopSettings(Settings):
    score: Number | Literal["solved"] | None = None
    """Stop at an evaluation that reaches this. `solved` is the environment's registered
    threshold, or its exact optimum if that is lower."""
    stable: Count | None = None
    """Stop when no greedy action has changed over this many evaluations."""


class TrainSettings(Settings):
    steps: Count | None = None
    """The budget in environment steps, all workers together. By default 10 million where the
    environment is compiled, and 300,000 where it is not, unless the task has its own."""
    episodes: Count | None = None
    """The budget in episodes, instead of steps."""
    max_time: Positive | None = None
    """Seconds of training after which the run ends, at the next merge."""
    stop: StopSettings | None = None
    """Conditions that end training early, tested every `eval.every`."""
    workers: Annotated[Count, Field(le=4096)] = 1
    """Copies of the environment, each with its own table."""
    cpus_per_worker: NonNegative = 1.0
    """What each worker reserves on a cluster."""
    sync_every: Count | Literal["auto"] = "auto"
    """Steps per worker between merges."""
    mode: Literal["sync", "async"] = "sync"
    """`sync` is deterministic. In `async`, no worker waits for another."""
    merge: Literal["visit_weighted", "visit_mean", "uniform"] = "visit_weighted"
    """How the server combines the workers' values."""
    planning: bool = False
    """The server also plans on the transitions that the workers saw."""
    snapshots: Annotated[Whole, Field(le=1000)] | Literal["auto"] = "auto"
    """How many policies to keep from along the way, evenly spaced. `auto` keeps 10, for as long
    as the table is under 32 MB."""
    checkpoint_every: NonNegative | Literal["auto"] = "auto"
    """Seconds between checkpoints. `auto` grows from 5 s to 5 minutes with the run."""
    step_timeout: Positive = 300.0
    """Seconds without an answer after which an environment counts as hung."""
    retries: Whole = 3
    """How often the run goes back to its last checkpoint after the environment fails."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.steps and self.episodes:
            raise ValueError("give `steps` or `episodes`, not both")
        if self.mode == "async" and self.merge != "visit_weighted":
            raise ValueError("`mode: async` works only with `merge: visit_weighted`")
        return self

    @property
    def unit(self) -> Literal["steps", "episodes"]:
        return "episodes" if self.episodes else "steps"

    @property
    def budget(self) -> int:
        return self.episodes or self.steps or 0


class EvalSettings(Settings):
    episodes: Whole = 100
    """How many episodes score the policy."""
    max_steps: Count | None = None
    """No new episode starts after this many steps. If `episodes` is left out and the
    environment is not compiled, a fifth of the training budget."""
    max_episode_steps: Count | None = None
    """Where an episode is cut off if the environment has no time limit. By default 1,000, or
    ten times the length of the last training episodes if that is more."""
    every: Count | None = None
    """Also evaluate at this interval, in the budget's unit, and keep the best policy."""
