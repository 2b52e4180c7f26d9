"""The engines, which move the vehicles. `interface.Simulation` is what each one implements."""
