"""What the tabular algorithms share: tables over the states seen, and learning one Q-vector per action."""
