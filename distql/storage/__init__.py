"""Run folders, checkpoints and datasets."""
