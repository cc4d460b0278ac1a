"""Seeing what was learned: findings, figures, the HTML page, and replays."""
