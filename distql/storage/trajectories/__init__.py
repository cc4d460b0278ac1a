"""Datasets: shards of steps in `trajectories/`, and the manifest that lists and describes them."""
