"""SUMO as an engine."""
