"""Search spaces, and the three forms of a point in one.

- A *config* is a dict with a value for each active parameter.
- A row of *values* has a float for each parameter: the number itself, or the index of a choice.
- A row of the *unit* cube has each parameter on [0, 1], on its own scale, with equal room for every level.

In both kinds of row an inactive parameter is NaN.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bodiag.errors import InputError

Config = dict[str, Any]
Array = NDArray[np.float64]
Mask = NDArray[np.bool_]


def is_number(value: object) -> bool:
    """Whether `value` is an int or a float, and not a boolean."""
    return isinstance(value, Real) and not isinstance(value, bool)


def label_key(value: Any) -> Hashable:
    """A dict key for any `value` of a choice: it keeps True apart from 1, and takes lists and dicts."""
    if isinstance(value, bool | np.bool_):
        return (bool, bool(value))
    try:
        hash(value)
    except TypeError:
        return (list, repr(value))
    return value  # type: ignore[no-any-return, unused-ignore]


def reflect(points: Array) -> Array:
    """Fold `points` back into the unit cube at its walls. Clipping would pile them up there."""
    return np.abs(points - 2.0 * np.rint(0.5 * points))


@dataclass(frozen=True)
class _Parameter:
    name: str
    _: KW_ONLY
    when: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise InputError(f"A parameter's name must be text, not {self.name!r}.")
        if not isinstance(self.when, Mapping | None):
            raise InputError(f"`when` of {self.name!r} must be a dict, such as {{'algo': 'svm'}}.")
        several = list | tuple | set | frozenset | range
        when = {parent: tuple(v) if isinstance(v, several) else (v,) for parent, v in (self.when or {}).items()}
        object.__setattr__(self, "when", when or None)


@dataclass(frozen=True)
class Choice(_Parameter):
    """A parameter that takes one of a list of values.

    Args:
        name: Its key in a config.
        choices: The values, of any type, and none of them twice.
        when: The parents' values under which it is active, such as `{"algo": "svm"}` or `{"kernel": ["poly", "rbf"]}`.
            With several parents, all must match. None is always active. It is stored with a tuple for each parent.
        ordered: Whether neighbours in the list are alike, as on an uneven grid of numbers.

    Raises:
        InputError: If the choices are not a list, or are empty or repeated.

    >>> Choice("kernel", ["rbf", "poly"], when={"algo": "svm"}).when
    {'algo': ('svm',)}
    """

    choices: Sequence[Any]
    _: KW_ONLY
    ordered: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.choices, str | set | frozenset) or not isinstance(self.choices, Iterable):
            raise InputError(f"The choices of {self.name!r} must be a list, not {self.choices!r}.")
        choices = tuple(c.item() if isinstance(c, np.generic) else c for c in self.choices)
        object.__setattr__(self, "choices", choices)
        if not choices or len(self._indexes) < len(choices):
            raise InputError(f"{self.name!r} needs at least one choice, and none of them twice.")

    @cached_property
    def _indexes(self) -> dict[Hashable, int]:
        return {label_key(choice): i for i, choice in enumerate(self.choices)}

    @property
    def levels(self) -> float:
        """How many values it can take."""
        return len(self.choices)

    def __contains__(self, value: Any) -> bool:
        return label_key(value) in self._indexes

    def to_number(self, value: Any) -> float:
        """The index of `value`, which stands for it in a row of values."""
        return self._indexes[label_key(value)]

    def from_number(self, number: float) -> Any:
        """The choice whose index is `number`."""
        return self.choices[int(number)]


@dataclass(frozen=True)
class _Range(_Parameter):
    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    step: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(is_number(b) and math.isfinite(b) for b in (self.low, self.high)) or self.low > self.high:
            raise InputError(f"{self.name!r} needs finite bounds with low <= high, not {self.low!r} and {self.high!r}.")
        if self.log and self.low <= 0:
            raise InputError(f"{self.name!r} has a log scale, so its lower bound must be above 0, not {self.low}.")
        if self.step is not None and not (is_number(self.step) and 0 < self.step < math.inf):
            raise InputError(f"The step of {self.name!r} must be a number above 0, not {self.step!r}.")

    @property
    def levels(self) -> float:
        """How many values it can take; infinite for a continuous range."""
        if self.step is None:
            return math.inf if self.low < self.high else 1
        return math.floor((self.high - self.low) / self.step + 1e-9) + 1

    def __contains__(self, value: Any) -> bool:
        slack = 1e-9 * (self.low if self.log else self.high - self.low), 1e-9 * (self.high - self.low)
        if not is_number(value) or not self.low - slack[0] <= value <= self.high + slack[1]:
            return False
        return self.step is None or abs(math.remainder(value - self.low, self.step)) <= 1e-6 * self.step

    def to_number(self, value: Any) -> float:
        """`value` as it stands in a row of values."""
        return float(value)


@dataclass(frozen=True)
class Float(_Range):
    """A parameter that is a real number.

    Args:
        name: Its key in a config.
        low: The least value, inclusive.
        high: The greatest, inclusive. It may equal `low`.
        when: The parents' values under which it is active, as for `Choice`. None is always active.
        log: Whether to search on a log scale, so that each decade gets equal attention. `low` must then be above 0.
        step: Allows only `low`, `low + step` and so on. None allows every value.

    Raises:
        InputError: If a bound is not finite, the bounds are out of order, or the step is not above 0.

    >>> 0.3 in Float("dropout", 0, 0.5, step=0.1)
    True
    """

    def from_number(self, number: float) -> float:
        """The value that `number` stands for in a row of values, free of rounding noise if it is on a step."""
        if self.step is None:
            return number
        tidy = round(float(f"{number:.14g}"), 11 - math.floor(math.log10(self.step)))  # 0.3, not 0.30000000000000004
        return min(max(tidy, self.low), self.high) + 0.0


@dataclass(frozen=True)
class Int(_Range):
    """A parameter that is a whole number.

    Args:
        name: Its key in a config.
        low: The least value, inclusive.
        high: The greatest, inclusive. It may equal `low`.
        when: The parents' values under which it is active, as for `Choice`. None is always active.
        log: Whether to search on a log scale, so that each decade gets equal attention. `low` must then be above 0.
        step: Allows only `low`, `low + step` and so on.

    Raises:
        InputError: If a bound or the step is not a whole number, or the bounds are out of order.

    >>> Int("depth", 1, 19, step=2).levels
    10
    """

    low: int
    high: int
    _: KW_ONLY
    step: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        for field in ("low", "high", "step"):
            value = getattr(self, field)
            if value is None or value != int(value) or abs(value) > 2**53:
                raise InputError(f"`{field}` of {self.name!r} must be a whole number up to 2**53, not {value!r}.")
            object.__setattr__(self, field, int(value))

    def from_number(self, number: float) -> int:
        """The int that `number` stands for in a row of values."""
        return round(number)


Parameter = Choice | Float | Int


def all_values(parameter: Parameter) -> list[Any]:
    """Every value of a `parameter` that is not continuous, in order."""
    low, step = (0, 1) if isinstance(parameter, Choice) else (parameter.low, parameter.step or 0)
    return [parameter.from_number(low + level * step) for level in range(int(parameter.levels))]


class Space:
    """The parameters of a search, some of them active only `when` a parent has certain values.

    Iterating yields the parameters, parents first, and `space[name]` gives one.

    Args:
        *parameters: One or more of `Choice`, `Float` and `Int`, in any order. A parent must not be continuous.

    Attributes:
        parameters: The same, parents first. This is the order of the columns of a row.
        names: Their names.
        index: Each name's column.
        levels: How many values each can take; infinite for a continuous one.
        categorical: Which are choices in no order.
        conditions: For each condition: the child's column, the parent's, and the parent's values that activate it.

    Raises:
        InputError: If two parameters share a name, or a condition is circular or asks what no parent can give.

    >>> space = Space(Choice("algo", ["svm", "forest"]), Float("C", 0.01, 100, log=True, when={"algo": "svm"}))
    >>> space.names
    ('algo', 'C')
    """

    def __init__(self, *parameters: Parameter) -> None:
        self.parameters = _parents_first(parameters)
        self.names = tuple(p.name for p in self.parameters)
        self.index = {name: j for j, name in enumerate(self.names)}
        self.conditions = [
            (j, self.index[parent], np.array([self[parent].to_number(value) for value in values], dtype=float))
            for j, p in enumerate(self.parameters)
            for parent, values in (p.when or {}).items()
        ]
        self.levels = np.array([p.levels for p in self.parameters], dtype=float)
        self.categorical = np.array([isinstance(p, Choice) and not p.ordered for p in self.parameters])

        ranges = [Int(p.name, 0, len(p.choices) - 1) if isinstance(p, Choice) else p for p in self.parameters]
        self._log = np.flatnonzero([r.log for r in ranges])
        self._stepped = np.array([r.step is not None for r in ranges])
        self._step = np.array([r.step or 1 for r in ranges], dtype=float)
        self._low = np.array([r.low for r in ranges], dtype=float)
        self._high = np.array([r.low + r.step * (r.levels - 1) if r.step else r.high for r in ranges], dtype=float)
        # Half a step beyond each end gives the end levels as much room as the inner ones.
        margin = self._step * self._stepped / 2
        start, end = self._low - margin, self._high + margin
        start[self._log] = np.log(np.maximum(start, self._low / 2)[self._log])
        end[self._log] = np.log(end[self._log])
        self._start, self._width = start, np.where(end > start, end - start, 1.0)
        self._continuous = not self._stepped.any()

    def __iter__(self) -> Iterator[Parameter]:
        return iter(self.parameters)

    def __len__(self) -> int:
        return len(self.parameters)

    def __getitem__(self, name: str) -> Parameter:
        return self.parameters[self.index[name]]

    def __contains__(self, name: object) -> bool:
        return name in self.index

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Space) and self.parameters == other.parameters

    def __hash__(self) -> int:
        return hash(self.names)

    def __repr__(self) -> str:
        return f"Space({', '.join(map(repr, self.parameters))})"

    def decode(self, unit: Array) -> Array:
        """The rows of values of `unit` rows: inside the bounds, on their steps, and NaN where inactive."""
        values = self._start + unit * self._width
        if len(log := self._log):
            values[:, log] = np.exp(values[:, log])
        if not self._continuous:
            snapped = self._low + np.floor((values - self._low) / self._step + 0.5) * self._step
            np.copyto(values, snapped, where=self._stepped)
        np.minimum(np.maximum(values, self._low, out=values), self._high, out=values)
        if self.conditions:
            parents, wanted, slack, meets, needs = self._activation
            met = (np.abs(values.take(parents, axis=1) - wanted) <= slack) @ meets
            np.copyto(values, np.nan, where=~met @ needs)
        return values

    @cached_property
    def _activation(self) -> tuple[NDArray[np.intp], Array, Array, Mask, Mask]:
        """The conditions as arrays, so that all are tested at once.

        For each value that some condition asks of a parent: the parent's column, the value, the slack for rounding,
        and which condition it meets. Then, for each condition, which parameters need it, directly or through a parent.
        """
        needed_by: dict[tuple[int, tuple[float, ...]], Mask] = {}
        for child, parent, wanted in self.conditions:
            for needs in needed_by.values():
                needs[child] |= needs[parent]
            needed_by.setdefault((parent, tuple(wanted)), np.zeros(len(self), dtype=bool))[child] = True
        asked = [(parent, value, i) for i, (parent, values) in enumerate(needed_by) for value in values]
        parents, values, condition = map(np.array, zip(*asked, strict=True))
        meets = np.eye(len(needed_by), dtype=bool)[condition]
        return parents, values, 1e-9 * self._step[parents], meets, np.array(list(needed_by.values()))

    def encode(self, values: Array) -> Array:
        """The unit rows of rows of `values`."""
        if len(log := self._log):
            values = values.copy()
            values[:, log] = np.log(values[:, log])
        return (values - self._start) / self._width

    def snap(self, unit: Array) -> Array:
        """The `unit` rows moved onto their steps, and NaN where inactive."""
        return self.encode(self.decode(unit))

    def to_configs(self, values: Array) -> list[Config]:
        """A config of plain Python objects for each row of `values`."""
        if self._continuous and not self.conditions:
            return [dict(zip(self.names, row, strict=False)) for row in values.tolist()]
        return [
            {p.name: p.from_number(v) for p, v in zip(self.parameters, row, strict=False) if v == v}
            for row in values.tolist()
        ]

    def to_values(self, configs: Iterable[Mapping[str, Any]]) -> Array:
        """A row of values for each of `configs`."""
        rows = [[p.to_number(c[p.name]) if p.name in c else np.nan for p in self.parameters] for c in configs]
        return np.array(rows, dtype=float).reshape(len(rows), len(self))

    def sample(self, rng: np.random.Generator, count: int) -> list[Config]:
        """`count` configs drawn uniformly with `rng`, each parameter on its own scale."""
        return self.to_configs(self.decode(rng.random((count, len(self)))))

    def active(self, config: Mapping[str, Any]) -> list[Parameter]:
        """The parameters whose conditions `config` meets, parents first."""
        active: dict[str, Parameter] = {}
        for p in self.parameters:
            if all(
                parent in active and parent in config and label_key(config[parent]) in map(label_key, values)
                for parent, values in (p.when or {}).items()
            ):
                active[p.name] = p
        return list(active.values())


def _parents_first(parameters: Sequence[Parameter]) -> tuple[Parameter, ...]:
    """Check the parameters and their conditions; keep the given order wherever it already has parents first."""
    if not parameters or not all(isinstance(p, Parameter) for p in parameters):
        raise InputError("A space takes one or more Choice, Float and Int parameters: Space(Float('x', 0, 1), ...).")
    by_name: dict[str, Parameter] = {}
    for p in parameters:
        if p.name in by_name:
            raise InputError(f"Two parameters are named {p.name!r}. Give each its own name.")
        by_name[p.name] = p
    for p in parameters:
        for parent, values in (p.when or {}).items():
            if parent not in by_name:
                raise InputError(f"{p.name!r} depends on {parent!r}, which is not in the space.")
            if by_name[parent].levels == math.inf:
                raise InputError(f"{p.name!r} depends on {parent!r}, which is continuous. Use a Choice or an Int.")
            if not values or not all(value in by_name[parent] for value in values):
                raise InputError(f"{p.name!r} is active when {parent!r} is in {values!r}, but it cannot take them all.")
    depth: dict[str, int] = {}
    position = {name: i for i, name in enumerate(by_name)}
    try:
        for name in TopologicalSorter({p.name: list(p.when or ()) for p in parameters}).static_order():
            parents = by_name[name].when or ()
            depth[name] = max((depth[parent] + 1 for parent in parents), default=0)
            position[name] = max([position[name], *(position[parent] for parent in parents)])
    except CycleError as error:
        raise InputError(f"The conditions form a circle: {' -> '.join(error.args[1])}.") from None
    return tuple(sorted(parameters, key=lambda p: (position[p.name], depth[p.name])))
