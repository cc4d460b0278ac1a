"""Environments with several agents."""

from distql.envs.task import BuiltIn

BUILT_IN: dict[str, BuiltIn] = {}
