"""Agents, exports and loading them. Nothing here imports Ray."""
