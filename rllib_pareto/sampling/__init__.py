"""The loop that collects training steps. Nothing here imports Ray."""
