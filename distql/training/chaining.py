"""From rows, in any order, to episodes that can be replayed."""

import numpy as np

from distql.arrays import Bools, Ints
from distql.envs.frame import NO_ACTION
from distql.envs.interface import Interface
from distql.envs.replay import Log
from distql.errors import ConfigError
from distql.learning.recorder import Transitions, select


def chain(rows: Transitions, interface: Interface, source: str) -> Log:
    """Steps link up where one begins just as the last one ended. Any other end is a truncation."""
    rows = select(rows, np.lexsort((rows.t, rows.eps_id)))
    agents = len(interface.agents)
    begins_step = np.ones(len(rows.t), np.bool_)
    if agents > 1:
        begins_step[1:] = (np.diff(rows.eps_id) != 0) | (np.diff(rows.t) != 0)
    step = begins_step.cumsum() - 1

    def by_step(values: np.ndarray, absent: int = 0) -> np.ndarray:
        """[step, agent, ...]"""
        if agents == 1:
            return values[:, None]
        spread = np.full((step[-1] + 1, agents, *values.shape[1:]), absent, values.dtype)
        spread[step, rows.agent] = values
        return spread

    action = by_step(rows.action, NO_ACTION)
    acts = action != NO_ACTION
    if acts.sum() < len(step):
        raise ConfigError("data", f"{source} has several rows for one `eps_id`, `t` and `agent_id`")
    obs, new_obs, terminated = by_step(rows.obs), by_step(rows.new_obs), by_step(rows.terminated)
    truncated = by_step(rows.truncated)
    stays = acts & ~(terminated | truncated)
    follows = (acts[1:] == stays[:-1]) & ((obs[1:] == new_obs[:-1]).all(axis=2) | ~acts[1:])
    is_last = np.r_[~follows.all(axis=1) | (np.diff(rows.eps_id[begins_step]) != 0), True]
    truncated = truncated | (stays & is_last[:, None])

    is_first = np.r_[True, is_last[:-1]]
    moment = np.arange(len(is_first)) + is_first.cumsum() - 1  # that each step starts from
    ends = np.flatnonzero(is_last) + 1

    def by_moment(values: np.ndarray, last: int | np.ndarray = 0) -> np.ndarray:
        return np.insert(values, ends, last, axis=0)

    seen = by_moment(obs)
    seen[moment + 1] = new_obs
    if agents > 1:
        is_shown = by_moment(acts)
        is_shown[moment + 1] |= acts
        seen = _last_shown(seen, is_shown)
    legal = interface.frame().mask[None]
    if interface.has_masks:
        legal = np.repeat(legal, len(seen), axis=0)
        legal[moment + 1] &= by_step(rows.new_mask)
        legal[moment[step], rows.agent, rows.action] = True
    outcomes = by_step(rows.reward), terminated, truncated
    starts: Ints = moment[is_first]
    return Log(starts, seen, legal, by_moment(action, NO_ACTION), *map(by_moment, outcomes))


def _last_shown(obs: np.ndarray, is_shown: Bools) -> np.ndarray:
    """An agent that has left keeps its last observation, which a central learner still sees."""
    latest = np.maximum.accumulate(np.where(is_shown, np.arange(len(obs))[:, None], 0))
    return np.take_along_axis(obs, latest[:, :, None], axis=0)


def joined(logs: list[Log]) -> Log:
    if len(logs) == 1:
        return logs[0]
    offsets = np.cumsum([0, *(len(log.obs) for log in logs[:-1])])
    logs = [log._replace(starts=log.starts + n) for log, n in zip(logs, offsets, strict=True)]
    whole = Log(*(np.concatenate([getattr(log, name) for log in logs]) for name in Log._fields))
    return whole._replace(legal=logs[0].legal) if len(logs[0].legal) == 1 else whole
