"""The runs that a study has left, dealt out in jobs. Where a run goes never changes it."""

from collections import deque

from distql.arrays import Bools
from distql.study.parts import Batch
from distql.study.runner import Job

_SECONDS_PER_JOB = 0.25
_BYTES_PER_JOB = 8_000_000
_MOST_RUNS_PER_JOB = 1000


class Backlog:
    """Sizes each variant's jobs by how long its last one took."""

    def __init__(self, done: Bools) -> None:
        """`done` is by [variant, trial]."""
        left = (deque((~own).nonzero()[0].tolist()) for own in done)
        self._waiting = deque((variant, trials) for variant, trials in enumerate(left) if trials)
        self._alone: deque[Job] = deque()
        self._sizes: dict[int, int] = {}
        self.runs = int((~done).sum())

    def take(self, runners: int) -> Job:
        if self._alone:
            job = self._alone.popleft()
        else:
            variant, trials = self._waiting[0]
            size = min(self._sizes.get(variant, 1), len(trials), -(-self.runs // runners))
            job = Job(variant, [trials.popleft() for _ in range(size)])
            if not trials:
                self._waiting.popleft()
        self.runs -= len(job.trials)
        return job

    def put_back(self, job: Job) -> None:
        """Each run in a job of its own, so that one which kills its runner takes no other along."""
        self._alone.extend(Job(job.variant, [trial]) for trial in job.trials)
        self.runs += len(job.trials)

    def measure(self, batch: Batch, seconds: float) -> None:
        growth = min(_SECONDS_PER_JOB / seconds, _BYTES_PER_JOB / batch.bytes, 16)
        size = int(len(batch.trials) * growth)
        self._sizes[batch.variant] = min(max(size, 1), _MOST_RUNS_PER_JOB)
