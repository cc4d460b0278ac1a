"""The recorder that keeps steps, as rows in buffers that Python empties between calls."""

import numpy as np

from distql.arrays import Bools, Floats, Ints, Records, records
from distql.compiled import Part, jitable
from distql.envs.frame import NO_ACTION, Frame
from distql.envs.interface import Interface
from distql.learning.loop import Recorder
from distql.learning.team import Team


class Transitions(Part):
    """One row for each agent's step, in a frame's terms: flat observations, actions from 0."""

    eps_id: Ints
    t: np.ndarray
    agent: np.ndarray
    obs: np.ndarray  # [row, dimension]
    action: np.ndarray
    reward: Floats
    new_obs: np.ndarray
    terminated: Bools
    truncated: Bools
    action_prob: np.ndarray
    mask: Bools  # [row, action], with no columns if the environment has no masks
    new_mask: Bools


def allocate_transitions(interface: Interface, rows: int) -> Transitions:
    obs = rows, max(map(len, interface.dimensions))
    mask = rows, max(interface.action_counts) * interface.has_masks
    return Transitions(
        eps_id=np.zeros(rows, np.int64),
        t=np.zeros(rows, np.int32),
        agent=np.zeros(rows, np.int16),
        obs=np.zeros(obs, interface.obs_dtype),
        action=np.zeros(rows, np.int32),
        reward=np.zeros(rows),
        new_obs=np.zeros(obs, interface.obs_dtype),
        terminated=np.zeros(rows, np.bool_),
        truncated=np.zeros(rows, np.bool_),
        action_prob=np.zeros(rows, np.float32),
        mask=np.zeros(mask, np.bool_),
        new_mask=np.zeros(mask, np.bool_),
    )


def arrays_of(transitions: Transitions) -> dict[str, np.ndarray]:
    return {name: getattr(transitions, name) for name in transitions._fields}


def select(transitions: Transitions, rows: slice | np.ndarray) -> Transitions:
    return Transitions(*(array[rows] for array in arrays_of(transitions).values()))


def allocate_cursor() -> Records:
    return records(1, end=np.uint64, last_step=np.uint64, keeping=np.bool_)


def allocate_totals() -> Records:
    """The returns leave out the latest episode's until `count_return` adds it."""
    sums = dict.fromkeys(("latest", "sum", "squares", "min", "max"), np.float64)
    totals = records(1, steps=np.int64, episodes=np.int64, **sums)
    totals["min"], totals["max"] = np.inf, -np.inf
    return totals


@jitable
def count_return(totals: np.record) -> None:
    latest, totals["latest"] = totals["latest"], 0.0
    if totals["episodes"]:
        totals["sum"] += latest
        totals["squares"] += latest * latest
        totals["min"], totals["max"] = min(totals["min"], latest), max(totals["max"], latest)


@jitable
def _copy_view(frame: Frame, agent: int, obs: np.ndarray, mask: Bools, row: np.uint64) -> None:
    for position in range(obs.shape[1]):
        obs[row, position] = frame.obs[agent, position]
    if mask.shape[1]:
        for action in range(frame.actions):
            mask[row, action] = frame.mask[agent, action]


class RowRecorder(Recorder):
    """It never checks for room. Rows are unsigned, which spares Numba's test for negative ones."""

    rows: Transitions
    cursor: Records  # [1]: the rows end at `end`, and the last step's begin at `last_step`
    totals: Records  # [1], of all that this worker has kept
    worker: int
    workers: int
    every: int
    team_share: float

    def wants_probs(self) -> bool:
        return True

    def before_step(self, frame: Frame, team: Team, t: int) -> None:
        cursor, rows = self.cursor[0], self.rows
        if t == 0:
            cursor.keeping = self.every == 1 or team.clock.episodes() % self.every == 0
        if not cursor.keeping:
            return
        row = cursor.end
        for agent in range(frame.agents):
            action = frame.action[agent]
            if frame.agents == 1 or action != NO_ACTION:
                _copy_view(frame, agent, rows.obs, rows.mask, row)
                rows.action[row], rows.action_prob[row] = action, frame.probs[agent, action]
                row += np.uint64(1)

    def after_step(self, frame: Frame, team: Team, t: int) -> None:
        cursor, rows, totals = self.cursor[0], self.rows, self.totals[0]
        if not cursor.keeping:
            return
        if t == 0:
            count_return(totals)
            totals.episodes += 1
        totals.steps += 1
        row = cursor.last_step = cursor.end
        for agent in range(frame.agents):
            totals.latest += self.team_share * frame.reward[agent]
            if frame.agents == 1 or frame.action[agent] != NO_ACTION:
                _copy_view(frame, agent, rows.new_obs, rows.new_mask, row)
                rows.eps_id[row] = team.clock.episodes() * self.workers + self.worker
                rows.t[row], rows.agent[row], rows.reward[row] = t, agent, frame.reward[agent]
                rows.terminated[row] = frame.terminated[agent]
                rows.truncated[row] = frame.truncated[agent]
                row += np.uint64(1)
        cursor.end = row
