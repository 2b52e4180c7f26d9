"""What envs and models declare, and the parts that all algorithms share. It imports neither Ray nor torch."""
