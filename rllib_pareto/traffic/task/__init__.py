"""The control task on any engine: signal rules, objectives, observations and metrics."""
