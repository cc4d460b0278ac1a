"""What a step costs under each learner and exploration policy, against Q-learning's."""

from benchmarks.common import Figure, training_rate

#: Each environment's steps, and each case's keys with the extra work that it does.
#: The first case is the yardstick.
CASES = {
    ("FrozenLake-v1", 10_000_000): [
        ({"algorithm": "q_learning"}, ""),
        ({"algorithm": "sarsa"}, "keeps the next action's probabilities"),
        ({"algorithm": "expected_sarsa"}, "weighs the next state's actions"),
        ({"algorithm": "double_q"}, "a coin and a second plane"),
        ({"algorithm": "sarsa_lambda"}, "SARSA, and up to 20 traces"),
        ({"algorithm": "q_lambda"}, "up to 20 traces"),
        ({"algorithm": "hysteretic"}, "an unpredictable branch"),
        ({"algorithm": "distributed_q"}, "a second plane"),
        ({"algorithm": "recursive_fmq"}, "five planes, and ranks the actions twice"),
        ({"algorithm": "lenient"}, "mean temperatures and a softmax"),
        ({"algorithm": "wolf_phc"}, "rewrites two policies"),
        ({"exploration": "softmax"}, "an exponential for each action, and a power"),
        ({"exploration": "ucb"}, "a logarithm, and a root for each action"),
    ],
    ("climbing", 10_000_000): [
        ({"algorithm": "q_learning"}, ""),
        ({"algorithm": "central_q"}, "one row of 9 actions for two of 3"),
        ({"algorithm": "joint_action"}, "3 planes of Q for each value"),
        ({"algorithm": "vdn"}, "a second pass over the team"),
        ({"agents": {"agent_1": {"algorithm": "hysteretic"}}}, "a branch on the agent"),
    ],
    ("MountainCar-v0", 1_000_000): [
        ({"algorithm": "q_learning"}, ""),
        ({"algorithm": "sarsa_lambda"}, "traces in each tiling"),
        ({"algorithm": "q_lambda"}, "traces in each tiling"),
    ],
}


def measure(scale=1.0):
    for (env, steps), cases in CASES.items():
        config = {
            "env": {"id": env},
            "train": {"steps": int(steps * scale)},
            "eval": {"episodes": 0},
        }
        yardstick = None
        for learner, extra_work in cases:
            rate = training_rate(config | {"learner": learner})
            yardstick = yardstick or rate
            name = learner.get("algorithm") or learner.get("exploration") or "a mixed team"
            cost = f"{1e9 / rate:.0f} ns a step, {yardstick / rate:.1f}× Q-learning's"
            yield Figure(f"{name} on {env}", cost, extra_work and f"extra work: {extra_work}")
