"""The learners in an environment: what they see, how they choose, and what rules can ask."""

import numpy as np

from distql.arrays import Floats, Records, records
from distql.compiled import Part, Random
from distql.envs.frame import NO_ACTION, Frame
from distql.learning.addressing import NO_ROW
from distql.learning.clock import Clock
from distql.learning.exploration.base import ILLEGAL, Exploration
from distql.learning.planes import VISITS, Q
from distql.learning.rules.base import Rule, Step
from distql.learning.schedules import ANY_ACTION, Schedule
from distql.learning.shaping import Shaping
from distql.learning.table import Table


def allocate_seats(agents: int) -> Records:
    return records(
        agents,
        gamma=np.float64,
        own_share=np.float64,  # the reward to learn from is own_share·own + team_share·sum
        team_share=np.float64,
        state=np.int64,
        next_state=np.int64,
        action=np.int64,
        reward=np.float64,
        potential=np.float64,
        committed=np.bool_,
    )


class Team(Part):
    frame: Frame
    table: Table
    rule: Rule
    exploration: Exploration
    shaping: Shaping
    alpha: Schedule
    clock: Clock
    rng: Random
    seats: Records  # [agent]
    scores: Floats  # [agent, action], ILLEGAL where masked, as of the last choice

    carried = ("seats",)
    in_registers = ("seats", "scores")

    # What the loop calls.

    def begin_episode(self) -> None:
        for agent in range(self.frame.agents):
            self.seats[agent].committed = False
            self.rule.begin_episode(agent)
            self.table.encoder.remember(self.frame.obs, agent, NO_ACTION)

    def find_states(self) -> bool:
        """Look up where everyone stands. False if an observation has no state."""
        for agent in range(self.frame.agents):
            if self.frame.present[agent]:
                seat = self.seats[agent]
                seat.state = self.table.locate(self.frame.obs, agent, NO_ROW)
                seat.potential = self.shaping.potential(self.frame.obs, agent)
                if seat.state == NO_ROW:
                    return False
        return True

    def act(self, agent: int) -> int:
        seat = self.seats[agent]
        if seat.committed:
            seat.committed = False
            self.score(agent, seat.state)
            return self.frame.action[agent]
        return self.choose(agent, seat.state)

    def observe(self, agent: int, reward_sum: float) -> bool:
        """Take in a step's result. False if the observation has no state."""
        frame, seat = self.frame, self.seats[agent]
        seat.action = frame.action[agent]
        seat.reward = seat.own_share * frame.reward[agent] + seat.team_share * reward_sum
        self.table.encoder.remember(frame.obs, agent, seat.action)
        seat.next_state = self.table.locate(frame.obs, agent, seat.state)
        if self.shaping.shapes():
            potential = 0.0 if frame.terminated[agent] else self.shaping.potential(frame.obs, agent)
            seat.reward += seat.gamma * potential - seat.potential
            seat.potential = potential
        return seat.next_state != NO_ROW

    def learn(self, step: Step) -> float:
        error = self.rule.update(self, step)
        if not self.table.frozen:
            self.table.add(step.state, VISITS, step.action, 1.0)
        return error

    # What rules and exploration policies call.

    def acted(self, agent: int) -> bool:
        return self.frame.agents == 1 or self.seats[agent].action != NO_ACTION

    def step_of(self, agent: int) -> Step:
        frame, seat = self.frame, self.seats[agent]
        ended, cut = frame.terminated[agent], frame.truncated[agent]
        return Step(agent, seat.state, seat.action, seat.reward, seat.next_state, ended, cut)

    def target(self, step: Step, next_value: float) -> float:
        """r + γ·next_value, or r alone at a true end. A mere truncation keeps the bootstrap."""
        return step.reward + (0.0 if step.terminated else self.seats[step.agent].gamma * next_value)

    def best_next(self, step: Step, plane: int) -> float:
        """The largest entry of a plane over the next state's legal actions, or 0 if it has none."""
        best = self.legal_next(step, plane, 0)
        for action in range(1, self.frame.actions):
            value = self.legal_next(step, plane, action)
            best = value if value > best else best
        return 0.0 if self.frame.is_masked and best == ILLEGAL else best

    def legal_next(self, step: Step, plane: int, action: int) -> float:
        value = self.table.get(step.next_state, plane, action)
        return value if self.frame.allows(step.agent, action) else ILLEGAL

    def q_error(self, step: Step) -> float:
        """Q-learning's: r + γ·max Q(s',·) - Q(s,a)."""
        return self.target(step, self.best_next(step, Q)) - self.table.get(
            step.state, Q, step.action
        )

    def step_size(self, step: Step) -> float:
        alpha = self.alpha.value(self, step.agent, step.state, step.action)
        return self.alpha.boosted(step.agent, alpha, step.reward)

    def score(self, agent: int, state: int) -> None:
        """Fill `scores[agent]` for a state whose mask is now in the frame."""
        for action in range(self.frame.actions):
            preference = self.rule.preference(self.table, agent, state, action)
            self.scores[agent, action] = preference if self.frame.allows(agent, action) else ILLEGAL

    def choose(self, agent: int, state: int) -> int:
        self.score(agent, state)
        return self.exploration.choose(self, agent, state)

    def commit(self, step: Step) -> int:
        """Choose the next action now, before the update, as on-policy rules must."""
        action = self.frame.action[step.agent] = self.choose(step.agent, step.next_state)
        self.exploration.weigh(self, step.agent, step.next_state, self.frame.probs)
        self.seats[step.agent].committed = True
        return action

    def visits(self, state: int, action: int) -> float:
        if action == ANY_ACTION:
            return self.table.state_visits(state)
        return self.table.get(state, VISITS, action)

    def variance(self, agent: int, state: int) -> float:
        """Of Q over the actions that were legal at the last choice."""
        count, total, squares = 0, 0.0, 0.0
        for action in range(self.frame.actions):
            if self.scores[agent, action] != ILLEGAL:
                value = self.table.get(state, Q, action)
                count, total, squares = count + 1, total + value, squares + value * value
        return squares / count - (total / count) ** 2
