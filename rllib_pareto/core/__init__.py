"""What the algorithms share: the RLlib pieces, the execution of fronts, and files."""
