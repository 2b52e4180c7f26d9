"""The RLlib classes. With `algorithms`, `envs.traffic` and `cli train`, this is all that imports Ray."""
