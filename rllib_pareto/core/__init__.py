"""What the algorithms share. Data goes env, runner, fragment, postprocessing, learner, module, front, export."""
