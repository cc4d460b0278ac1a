"""The one loop: act, step, record, learn. Evaluation and collection run it with a frozen rule."""

import math
from enum import IntEnum

from distql.compiled import Part, jitable, tailored_kernel
from distql.envs.frame import NO_ACTION, Environment, Frame
from distql.learning.tally import RESIDUAL, Tally
from distql.learning.team import Team


class Halt(IntEnum):
    DONE = 0
    ENVIRONMENT_FAILED = 1
    BAD_OBSERVATION = 2
    BAD_REWARD = 3
    BAD_POTENTIAL = 4


class Recorder(Part):
    """Sees every step, and by default keeps nothing. It must not draw random numbers."""

    def wants_probs(self) -> bool:
        return False

    def before_step(self, frame: Frame, team: Team, t: int) -> None:
        """`frame` is the environment's native one: its observations are about to be acted on."""

    def after_step(self, frame: Frame, team: Team, t: int) -> None:
        """Now it holds the actions, their probabilities, and what came of them."""


@jitable
def _begin_episode(env: Environment, team: Team, tally: Tally) -> bool:
    frame = env.frame
    for agent in range(frame.agents):
        frame.present[agent] = True
    if not env.reset(team.rng):
        return False
    team.begin_episode()
    tally.begin_episode(env.native())
    return True


@jitable
def _act(team: Team, tally: Tally, recording: bool) -> None:
    frame = team.frame
    sampling = tally.is_sampling(team.clock)
    for agent in range(frame.agents):
        frame.reward[agent] = 0.0
        frame.terminated[agent] = frame.truncated[agent] = False
        if frame.agents > 1 and not frame.present[agent]:
            frame.action[agent] = team.seats[agent].action = NO_ACTION
            continue
        weighed = team.seats[agent].committed
        frame.action[agent] = team.act(agent)
        if (recording or sampling) and not weighed:
            team.exploration.weigh(team, agent, team.seats[agent].state, frame.probs)
        if sampling:
            tally.add_entropy(frame, agent)


@jitable
def _apply_time_limit(frame: Frame, native: Frame) -> bool:
    """Truncate everyone. True if that cut anyone's episode short."""
    cut = False
    for agent in range(native.agents):
        native.truncated[agent] = True
    for agent in range(frame.agents):
        frame.truncated[agent] = True
        cut |= frame.present[agent] and not frame.terminated[agent]
    return cut


@jitable
def _observe(team: Team) -> Halt:
    frame = team.frame
    reward_sum = 0.0
    for agent in range(frame.agents):
        reward_sum += frame.reward[agent]
    if not math.isfinite(reward_sum):
        return Halt.BAD_REWARD
    for agent in range(frame.agents):
        acted = frame.agents == 1 or frame.action[agent] != NO_ACTION
        if acted and not team.observe(agent, reward_sum):
            return Halt.BAD_OBSERVATION
        if acted and team.shaping.shapes() and not math.isfinite(team.seats[agent].reward):
            return Halt.BAD_POTENTIAL
    return Halt.DONE


@jitable
def _learn(team: Team, tally: Tally) -> None:
    team.rule.prepare(team)
    for agent in range(team.frame.agents):
        if team.acted(agent):
            tally.note_reward(team.seats[agent].reward)
            tally.add(RESIDUAL, abs(team.learn(team.step_of(agent))) / team.frame.agents)


@jitable
def _move_on(team: Team) -> tuple[bool, bool]:
    """Whether anyone plays on, and whether one of them has only just joined."""
    frame = team.frame
    playing = joined = False
    for agent in range(frame.agents):
        team.seats[agent].state = team.seats[agent].next_state
        frame.present[agent] = stays = frame.present[agent] and not frame.has_ended(agent)
        playing |= stays
        joined |= stays and not team.acted(agent)
    return playing, joined


@tailored_kernel
def play(
    env: Environment,
    team: Team,
    recorder: Recorder,
    tally: Tally,
    time_limit: int,
    steps: int,
    last_episode: int,
) -> int:
    """Take `steps` steps, or stop once `last_episode` episodes have ended in all.

    All state lives in the parts, so any split of the steps over calls gives the same result.
    The table and the recorder must have room for them. Returns a `Halt`.
    """
    episode, clock, native = tally.episode[0], team.clock, env.native()
    located = False
    for _ in range(steps):
        if not episode.is_open:
            if clock.episodes() >= last_episode:
                break
            if not _begin_episode(env, team, tally):
                return Halt.ENVIRONMENT_FAILED.value
        if not (located or team.find_states()):
            return Halt.BAD_OBSERVATION.value

        _act(team, tally, recorder.wants_probs())
        if recorder.wants_probs():
            env.share_probs()
        recorder.before_step(native, team, episode.t)
        if not env.step(team.rng):
            return Halt.ENVIRONMENT_FAILED.value
        capped = episode.t + 1 >= time_limit and _apply_time_limit(env.frame, native)
        halt = _observe(team)
        if halt != Halt.DONE:
            return halt.value
        recorder.after_step(native, team, episode.t)
        tally.add_step(native)
        _learn(team, tally)

        playing, joined = _move_on(team)
        located = playing and not joined
        if not playing:
            tally.end_episode(native, clock, capped)
            clock.count_episode()
        clock.count_step()
    return Halt.DONE.value
