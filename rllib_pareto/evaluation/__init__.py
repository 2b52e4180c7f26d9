"""Greedy episodes, and picking and scoring a front with them. Nothing here imports Ray."""
