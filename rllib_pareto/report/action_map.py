"""The map of non-dominated actions of a table on a Deep Sea Treasure grid."""

import base64
import io
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOVES = ((-1, 0), (1, 0), (0, -1), (0, 1))  # up, down, left and right, as (row, column)
_WATER, _ROCK, _TREASURE = (0.91, 0.95, 0.99), (0.36, 0.39, 0.44), (0.99, 0.84, 0.42)
_ARROW = "#0b5cad"


def has_sea_map(env: Any) -> bool:
    return hasattr(getattr(env, "unwrapped", env), "sea_map")


def has_action_map(module: Any) -> bool:
    return hasattr(module, "non_dominated_actions") and module.settings.observation_bins is None


def plot_action_map(module: Any, env: Any, ax: Any = None) -> "Figure":
    """An arrow for each tried action that no other dominates. Cells that training never met stay empty."""
    from rllib_pareto.pareto.plot import axes_of  # matplotlib would slow every command's start

    sea = np.asarray(env.unwrapped.sea_map)
    figure, ax = axes_of(ax, (4.2 * sea.shape[1] / sea.shape[0], 4.2))
    ax.imshow(np.array([_ROCK, _WATER, _TREASURE])[np.sign(sea).astype(int) + 1], interpolation="none")
    for (row, column), value in np.ndenumerate(sea):
        observation = np.array([row, column], np.int32)
        if value > 0:
            ax.text(column, row, f"{value:g}", ha="center", va="center", fontsize=8)
        elif value == 0 and module.find(observation) is not None:
            for action in np.flatnonzero(module.non_dominated_actions(observation)):
                down, right = 0.42 * np.array(_MOVES[action])
                ax.arrow(
                    column, row, right, down, width=0.03, head_width=0.18, head_length=0.16,
                    length_includes_head=True, color=_ARROW, linewidth=0,
                )  # fmt: skip
    ax.set_xticks(np.arange(sea.shape[1] + 1) - 0.5)
    ax.set_yticks(np.arange(sea.shape[0] + 1) - 0.5)
    ax.grid(color="white", linewidth=1, alpha=1)
    ax.tick_params(length=0, labelbottom=False, labelleft=False)
    ax.spines[:].set_visible(False)
    return figure


def action_map_image(module: Any, env: Any) -> str:
    """The map with its key, as a data URL."""
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    figure, image = plot_action_map(module, env), io.BytesIO()
    key = {
        "non-dominated move": Line2D([], [], color=_ARROW, marker=">", markevery=[0]),
        "treasure and its value": Patch(color=_TREASURE),
        "water; empty if never met": Patch(color=_WATER),
        "rock": Patch(color=_ROCK),
    }
    figure.legend(key.values(), key, loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    figure.savefig(image, format="svg")
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
