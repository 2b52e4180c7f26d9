"""Environments with vector rewards, and the adapters between them, our runner and stock RLlib."""
