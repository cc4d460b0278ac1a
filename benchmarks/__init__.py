"""Measurements. Each public module has `measure()`, which yields figures."""
