"""The on-policy rules. With a' the next action and π the policy that explores:

SARSA (Rummery and Niranjan, 1994)     Q(s,a) += α·(r + γ·Q(s',a') - Q(s,a))
Expected SARSA (van Seijen, 2009)      Q(s,a) += α·(r + γ·Σ π(b|s')·Q(s',b) - Q(s,a))
"""

from distql.compiled import jitable
from distql.learning.planes import Q
from distql.learning.rules.base import Rule, Step
from distql.learning.team import Team


@jitable
def next_action_value(team: Team, step: Step) -> float:
    """Q(s',a'). The agent then takes a', if its episode goes on."""
    if step.terminated:
        return 0.0
    action = team.commit(step)
    team.seats[step.agent].committed = not step.truncated
    is_legal = team.frame.allows(step.agent, action)  # a last state may allow nothing
    return team.table.get(step.next_state, Q, action) if is_legal else 0.0


class Sarsa(Rule):
    def next_value(self, team: Team, step: Step) -> float:
        return next_action_value(team, step)

    def update(self, team: Team, step: Step) -> float:
        alpha = team.step_size(step)
        target = team.target(step, self.next_value(team, step))
        error = target - team.table.get(step.state, Q, step.action)
        team.table.move(step.state, Q, step.action, error, alpha)
        return error


class ExpectedSarsa(Sarsa):
    def next_value(self, team: Team, step: Step) -> float:
        if step.terminated:
            return 0.0
        frame, agent, expected = team.frame, step.agent, 0.0
        team.score(agent, step.next_state)
        team.exploration.weigh(team, agent, step.next_state, frame.probs)
        for action in range(frame.actions):
            if frame.allows(agent, action):
                expected += frame.probs[agent, action] * team.scores[agent, action]
        return expected
