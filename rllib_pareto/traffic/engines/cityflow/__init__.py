"""The adapter for the real CityFlow."""
