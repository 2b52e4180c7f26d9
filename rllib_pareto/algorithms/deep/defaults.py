"""The values of settings left at None. docs/algorithms/pdqn.md explains them."""

EPISODIC = {
    "hidden_sizes": [128, 128],
    "lr": 2e-3,
    "lr_decay_updates": 1_000,
    "tau": 0.03,
    "updates_per_step": 0.5,
    "directions": 96,
    "least_weight": 0.1,
}
CONTINUING = {
    "hidden_sizes": [128, 128],
    "lr": 1e-3,
    "lr_decay_updates": 10_000,
    "tau": 0.01,
    "updates_per_step": 1.0,
    "directions": 16,
    "least_weight": 0.25,
}
LANES = CONTINUING | {"hidden_sizes": [32, 64]}
