"""Environments of every kind, behind one interface."""
