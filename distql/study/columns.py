"""The columns of a study's tables, apart from those of its axes."""

#: Of results.parquet, with their Arrow types.
RESULTS = {
    "seed": "int64",
    "mean_return": "double",
    "std_return": "double",
    "capped_episodes": "int64",
    "exact_return": "double",
    "optimum": "double",
    "optimal": "bool",
    "optimal_everywhere": "bool",
    "joint_action": "string",
    "first_mistake": "string",
    "steps": "int64",
    "episodes": "int64",
    "train_seconds": "double",
    "stopped_by": "string",
    "error": "string",
    "part": "int64",
}
#: Of table.csv.
TABLE = (
    "runs",
    "failed",
    "mean",
    "mean_low",
    "mean_high",
    "iqm",
    "iqm_low",
    "iqm_high",
    "optimum",
    "optimal",
    "optimal_everywhere",
    "settled_on",
    "reached",
    "median_steps",
    "median_episodes",
    "cross_play",
)
RESERVED = {"run", *RESULTS, *TABLE}
