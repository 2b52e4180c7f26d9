"""SUMO's files as our networks and flows, and the process that runs SUMO."""
