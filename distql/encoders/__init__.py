"""Encoders turn observations into states."""
