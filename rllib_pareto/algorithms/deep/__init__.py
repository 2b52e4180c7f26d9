"""What the deep algorithms share: encoders, replay, exploration and the update loop."""
