"""Studies: many runs, over variants of a config and over seeds."""
