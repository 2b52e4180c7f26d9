"""The built-in engine, which follows CityFlow's rules bit for bit."""
