"""Tables with a row for each state seen, so that memory never depends on the size of the space."""

import struct
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete

from rllib_pareto.algorithms.tabular.solo import NaNObservationError, SoloSampler
from rllib_pareto.core.model import Arrays, Model

MAX_KEY_LENGTH = 4_096
RULED_OUT = -1e300  # the score of a legal action that a policy takes only if it knows no other
_FIRST_CAPACITY = 64
_MOST_OTHER_FORMS = 10_000
_pack_number = struct.Struct("q").pack


class Column(NamedTuple):
    """The shape, type and first value of what a table holds per state."""

    shape: tuple[int, ...]
    dtype: Any
    fill: Any


def grown(array: np.ndarray, rows: int, fill: Any = 0) -> np.ndarray:
    larger = np.empty((rows, *array.shape[1:]), array.dtype)
    larger[: len(array)], larger[len(array) :] = array, fill
    return larger


class TableModel(Model):
    """A state's *key* is its observation as whole numbers, which all processes agree on. Keys are this
    model's rows. Its *number* is its place in this process's tables.
    """

    solo_sampler_class = SoloSampler

    def setup(self) -> None:
        self.flattener = self.format.flattener
        self._edges = self._bin_edges()
        is_integer_box = self._edges is None and isinstance(self.observation_space, Box | MultiDiscrete)
        is_wide = is_integer_box and self.observation_space.dtype in (np.int32, np.int64)
        # By name, since an unpickled dtype is not the one object that arrays share.
        self._own_type = np.dtype(str(self.observation_space.dtype)) if is_wide else None
        self._key_type = self._own_type or np.dtype(np.int64)
        self._is_number = self._edges is None and isinstance(self.observation_space, Discrete)
        self._columns = {
            "keys": Column((self.flattener.size,), self._key_type, 0),
            "legal": Column((self.n_actions,), bool, True),
        } | self.columns()
        self.numbers: dict[bytes, int] = {}
        self._other_forms: dict[tuple[np.dtype, bytes], int] = {}
        self.tables = {
            name: np.empty((0, *column.shape), column.dtype) for name, column in self._columns.items()
        }
        self._grow(_FIRST_CAPACITY)

    def columns(self) -> dict[str, Column]:
        raise NotImplementedError

    def bind(self) -> None:
        """Called when arrays have been replaced, to refresh the named tuples that kernels take."""

    def _bin_edges(self) -> list[list[float] | None] | None:
        flattener, bins = self.flattener, self.settings.observation_bins
        name, what = self.spec.name, f"{self.env.name!r} gives {self.observation_space}"
        if flattener.size > MAX_KEY_LENGTH or self.format.table_remedy:
            remedy = self.format.table_remedy or "Use PDQN."
            raise ValueError(f"{name} keeps a table, but {what}, which is too large for a key. {remedy}")
        is_mask = np.zeros(flattener.size, bool)
        is_mask[self.format.mask or slice(0)] = True
        binned = ~flattener.integer & ~is_mask
        if bins is None:
            if binned.any():
                raise ValueError(
                    f"{name} needs discrete observations, but {what}. "
                    "Set observation_bins (for example 12), or use PDQN."
                )
            return None
        each = bins if isinstance(bins, list) else [bins]
        if len(each) not in (1, flattener.size):
            raise ValueError(f"observation_bins has {len(each)} entries, but {what} with {flattener.size}.")
        edges: list[list[float] | None] = []
        for i, (low, high) in enumerate(zip(flattener.low, flattener.high, strict=True)):
            chosen = each[i % len(each)]
            if is_mask[i] or (not binned[i] and len(each) == 1):
                edges.append(None)
            elif isinstance(chosen, list):
                edges.append(sorted(chosen))
            elif high - low < 1e30:
                edges.append(np.linspace(low, high, chosen + 1)[1:-1].tolist())
            else:
                raise ValueError(
                    f"{what}, whose entry {i} has no bounds to divide. Give observation_bins as edges, "
                    "such as [[1, 5, 10]] for all entries, or use PDQN."
                )
        return edges

    def key(self, observation: Any) -> np.ndarray:
        vector = self.flattener.flat(observation)
        if vector.dtype.kind == "f":
            if np.isnan(vector).any():
                raise NaNObservationError(f"An observation of {self.env.name!r} holds NaN: {observation}")
            if (mask := self.format.mask) is not None:  # 0.5 allows an action, and must not round to 0
                vector = vector.copy()
                vector[mask] = vector[mask] > 0
        if self._edges is None:
            return vector.astype(np.int64)
        pairs = zip(self._edges, vector.tolist(), strict=True)
        return np.array(
            [value if edges is None else bisect_right(edges, value) for edges, value in pairs], np.int64
        )

    def _grow(self, capacity: int) -> None:
        self.tables = {
            name: grown(table, capacity, self._columns[name].fill) for name, table in self.tables.items()
        }
        self.bind()

    def _add(self, key: bytes) -> int:
        state = self.numbers[key] = len(self.numbers)
        if state == len(self.tables["keys"]):
            self._grow(2 * state)
        self.tables["keys"][state] = np.frombuffer(key, self._key_type)
        if self.format.has_mask:
            legal = self.format.legal_actions(self.tables["keys"][state][None])[0]
            self.tables["legal"][state] = legal | ~legal.any()  # a last observation may allow nothing
        return state

    def _number(self, key: bytes) -> int:
        state = self.numbers.get(key)
        return self._add(key) if state is None else state

    def encode(self, observations: Sequence[Any]) -> list[int]:
        return [self.add(each) if (state := self.find(each)) is None else state for each in observations]

    def add(self, observation: Any) -> int:
        return self._add(self._key_bytes(observation))

    def _key_bytes(self, observation: Any) -> bytes:
        if self._is_number and isinstance(observation, int | np.integer):
            return _pack_number(observation)
        return self.key(observation).astype(self._key_type).tobytes()

    def find(self, observation: Any) -> int | None:
        if type(observation) is np.ndarray:
            if observation.dtype is self._own_type:  # it is its own key
                if (state := self.numbers.get(observation.tobytes())) is not None:
                    return state
            elif self._edges is None and not observation.dtype.hasobject:
                return self._find_other_form(observation)
        return self.numbers.get(self._key_bytes(observation))

    def _find_other_form(self, observation: np.ndarray) -> int | None:
        """Such as the floats that `make_env` gives. Making their key costs more than the rest of a step."""
        state = self._other_forms.get(form := (observation.dtype, observation.tobytes()))
        if state is None:
            state = self.numbers.get(self._key_bytes(observation))
            if state is not None and len(self._other_forms) < _MOST_OTHER_FORMS:
                self._other_forms[form] = state
        return state

    def known_state(self, observation: Any) -> int:
        state = self.find(observation)
        if state is None:
            raise ValueError(f"Training never met the observation {observation!r}.")
        return state

    def first_legal_action(self, observation: Any) -> int:
        """For states that training never acted in."""
        if not self.format.has_mask:
            return 0
        return int(self.masked(np.zeros((1, self.n_actions)), self.flatten([observation])).argmax())

    def flatten(self, observations: Sequence[Any]) -> np.ndarray:
        return np.array([self.key(observation) for observation in observations], self._key_type)

    def estimate(self, rows: np.ndarray) -> list[int | None]:
        """Each key's number, or None if training never met it."""
        return [self.numbers.get(key) for key in self._as_bytes(rows)]

    def stack(self, encoded: Sequence[int]) -> np.ndarray:
        return self.tables["keys"].take(np.fromiter(encoded, np.int64, len(encoded)), axis=0)

    def states_of(self, keys: np.ndarray) -> np.ndarray:
        """The numbers of a fragment's keys; new states get rows."""
        listed = self._as_bytes(keys)
        try:
            return np.fromiter(map(self.numbers.__getitem__, listed), np.int64, len(listed))
        except KeyError:
            return np.array([self._number(key) for key in listed], np.int64)

    def get_arrays(self) -> Arrays:
        return {name: table[: len(self.numbers)].copy() for name, table in self.tables.items()}

    def set_arrays(self, arrays: Arrays) -> None:
        self.numbers = dict(zip(self._as_bytes(arrays["keys"]), range(len(arrays["keys"])), strict=True))
        self._other_forms = {}
        self.tables = {name: arrays[name] for name in self._columns}
        self._grow(len(self.numbers) + _FIRST_CAPACITY)

    def _as_bytes(self, keys: np.ndarray) -> list[bytes]:
        width = self._key_type.itemsize * keys.shape[1]
        return np.ascontiguousarray(keys, self._key_type).view(f"V{width}").ravel().tolist()
