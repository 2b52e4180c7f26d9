"""Pictures of the traffic: frames to draw, and CityFlow's replay files."""
