"""Any Optuna sampler, OptunaHub's included, as a generator."""

import io
import math
import pickle
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np

from bodiag.errors import InputError
from bodiag.generators.adapters.common import require
from bodiag.generators.pending import Pending
from bodiag.generators.registry import accepts
from bodiag.space import Choice, Config, Int, Parameter, Space


class OptunaStudy:
    """An in-memory study that is driven by ask and tell.

    Args:
        space: The parameters to suggest.
        sampler: An Optuna sampler, already seeded.

    Attributes:
        study: Optuna's `Study`.
    """

    #: Whether an ordered choice is offered as its index, so that the sampler knows the order, or as its values.
    KEEPS_ORDER = False

    def __init__(self, space: Space, sampler: Any) -> None:
        optuna = require("optuna", "optuna")
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(max(verbosity, optuna.logging.WARNING))  # it announces every new study
        self.study = optuna.create_study(sampler=sampler)
        optuna.logging.set_verbosity(verbosity)
        self.study.stop = _go_on
        self._space, self._failed = space, optuna.trial.TrialState.FAIL
        self._pending: Pending[Any] = Pending(space)

    def ask(self) -> Config:
        """The configuration of a new trial of the study."""
        trial = self.study.ask()
        config: Config = {}
        for p in self._space:
            if not p.when or p in self._space.active(config):
                config[p.name] = _suggest(trial, p, self.KEEPS_ORDER)
        self._pending.add(config, self._space.to_values([config])[0], trial)
        return config

    def tell(self, config: Config, loss: float) -> None:
        """Finish the trial of `config` with this `loss`. NaN fails it, as in `Study.optimize`."""
        trial = self._pending.take(config)
        if math.isnan(loss):
            self.study.tell(trial, state=self._failed)
        else:
            self.study.tell(trial, loss)


def _go_on() -> None:
    """Stands in for `Study.stop`, which a sampler calls at the end of its grid. A run has a fixed length."""


def _suggest(trial: Any, p: Parameter, keep_order: bool) -> Any:
    """The sampler sees the values themselves, wherever Optuna can hold them."""
    if isinstance(p, Choice):
        if p.ordered and keep_order:
            return p.choices[trial.suggest_int(p.name, 0, len(p.choices) - 1)]
        plain = all(isinstance(c, bool | int | float | str | None) for c in p.choices)
        if plain and len(set(p.choices)) == len(p.choices):  # Optuna takes True for 1
            return trial.suggest_categorical(p.name, p.choices)
        return p.choices[trial.suggest_categorical(p.name, range(len(p.choices)))]
    high = p.from_number(p.low + p.step * (p.levels - 1)) if p.step else p.high
    if isinstance(p, Int):
        return trial.suggest_int(p.name, p.low, high, step=p.step, log=p.log and p.step == 1)
    value = trial.suggest_float(p.name, p.low, high, step=p.step, log=p.log and not p.step)
    return p.from_number(min(max(value, p.low), high))  # exp(log(bound)) may round past the bound


class OptunaTPE(OptunaStudy):
    """The generator "optuna-tpe": Optuna's default sampler.

    Args:
        space: The parameters to search.
        seed: The same seed, told the same losses, asks for the same configurations.
        **options: Keywords for `optuna.samplers.TPESampler`.
    """

    KEEPS_ORDER = True

    def __init__(self, space: Space, seed: int, **options: Any) -> None:
        super().__init__(space, _build(require("optuna", "optuna").samplers.TPESampler, seed, options))


class OptunaCMAES(OptunaStudy):
    """The generator "optuna-cmaes": Optuna's CMA-ES.

    Args:
        space: The parameters to search.
        seed: The same seed, told the same losses, asks for the same configurations.
        **options: Keywords for `optuna.samplers.CmaEsSampler`.

    Raises:
        NotImplementedError: If the space has categories or conditions.
    """

    KEEPS_ORDER = True

    def __init__(self, space: Space, seed: int, **options: Any) -> None:
        require("cmaes", "optuna")
        if space.conditions or space.categorical.any():
            raise NotImplementedError("CMA-ES takes neither categories nor conditions")
        super().__init__(space, _build(require("optuna", "optuna").samplers.CmaEsSampler, seed, options))


@dataclass(repr=False, eq=False)
class _Factory:
    sampler: Any
    options: dict[str, Any]

    def __post_init__(self) -> None:
        self.__name__ = getattr(self.sampler, "__name__", type(self.sampler).__name__)

    def __call__(self, space: Space, seed: int, **options: Any) -> OptunaStudy:
        return OptunaStudy(space, _build(self.sampler, seed, self.options | options))


def from_optuna(sampler: Any, **options: Any) -> _Factory:
    """Make a generator of an Optuna sampler, OptunaHub's included.

    Args:
        sampler: A sampler's class, which gets `options` and the run's `seed`; a function from a seed to a sampler; or a
            sampler, of which each run gets a copy with freshly seeded random generators.
        **options: Keywords for the class or the function. A finished sampler takes none.

    Returns:
        A callable to use wherever a generator's class is: in `optimize`, `compare` and `check`.

    Raises:
        InputError: If `sampler` is none of the three.

    >>> import optuna
    >>> from_optuna(optuna.samplers.TPESampler, n_startup_trials=20).__name__
    'TPESampler'
    """
    if not callable(sampler) and not hasattr(sampler, "sample_independent"):
        raise InputError(f"from_optuna takes an Optuna sampler, its class or a function of a seed, not {sampler!r}.")
    return _Factory(sampler, options)


def _build(sampler: Any, seed: int, options: dict[str, Any]) -> Any:
    seed %= 2**32  # the most that NumPy's legacy generator takes
    if not callable(sampler):
        if options:
            raise InputError("A finished sampler takes no options. Give from_optuna the sampler's class instead.")
        return _reseeded(sampler, seed)
    try:
        if accepts(sampler, "scramble"):  # unscrambled, a quasi-random sequence ignores its seed
            options = {"scramble": True} | options
        if accepts(sampler, "seed"):
            return sampler(seed=seed, **options)
        return sampler(**options) if isinstance(sampler, type) else sampler(seed, **options)
    except TypeError as error:
        raise InputError(f"The Optuna sampler could not be built: {error}.") from error


def _reseeded(sampler: Any, seed: int) -> Any:
    """A copy whose random generators all follow from `seed`. Optuna's own `reseed_rng` takes no seed."""
    seeds, samplers = np.random.default_rng(seed), require("optuna", "optuna").samplers

    class Reseeder(cloudpickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            if isinstance(part, np.random.Generator):
                return np.random.default_rng, (int(seeds.integers(2**32)),)
            if type(part).__name__ in ("RandomState", "LazyRandomState", "Random"):
                return type(part), (int(seeds.integers(2**32)),)
            if isinstance(part, samplers.QMCSampler):  # it keeps a number, and uses it only when it scrambles
                return (
                    object.__new__,
                    (type(part),),
                    vars(part) | {"_seed": int(seeds.integers(2**32)), "_scramble": True},
                )
            return super().reducer_override(part)

    Reseeder(copy := io.BytesIO()).dump(sampler)
    return pickle.loads(copy.getvalue())
