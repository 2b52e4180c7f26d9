"""`ParetoAlgorithm` as format 1 pickles name it.

Under Tune an algorithm's class is Ray's subclass of it, which a checkpoint pickles with a reference to every
method. So those that have gone since must still be found, although nothing calls them.
"""

from typing import Any

from rllib_pareto.rllib.algorithm import ParetoAlgorithm


class FormerAlgorithm(ParetoAlgorithm):
    def _gone(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError("This method is from an earlier version of rllib_pareto.")

    _execute = _iteration_steps = _weights = _gone
