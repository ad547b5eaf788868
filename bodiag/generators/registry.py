"""The ask/tell protocol, and generators by name."""

import inspect
from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Any, Protocol

from bodiag.errors import InputError, unknown, whole_number
from bodiag.generators.options import Option, resolve
from bodiag.space import Config, Space


class Notes(dict[str, float]):
    """Numbers that a generator records beside a trial, such as a swarm's inertia. It is built like a dict.

    Set the generator's `notes` attribute to one during `ask`. The loop copies it into `run.notes`, which has an array
    for each name. Never change one that was handed out: make a new one.

    >>> Notes(iteration=3, inertia=0.5)["inertia"]
    0.5
    """


class Generator(Protocol):
    """Any class of this shape, built as `cls(space, seed)`.

    Optional extras, used where present: a `trials` keyword of `__init__` (the run's length), a `cost` keyword of
    `tell` (seconds), and the attributes `phase` ("warmup" or "model") and `notes` (a `Notes`), which describe
    the latest ask.
    """

    def ask(self) -> Config:
        """The next configuration to try: a dict with a value for each active parameter."""

    def tell(self, config: Config, loss: float) -> None:
        """Learn the `loss` of a `config` that was asked for, in any order. Lower is better; NaN is a failure."""


#: A built-in's name, or a class or other callable that takes a space and a seed.
GeneratorLike = str | Callable[..., Generator]

#: name -> (its class, a line for menus). Modules load on first use.
GENERATORS: dict[str, tuple[str, str]] = {
    "random": ("bodiag.generators.random_search:RandomSearch", "Random search, the baseline"),
    "smac": ("bodiag.generators.smac:Smac", "SMAC: a forest predicts the loss"),
    "tpe": ("bodiag.generators.tpe:Tpe", "TPE: densities of good and bad trials"),
    "gp": ("bodiag.generators.gp:Gp", "Gaussian process: the most from few trials"),
    "pso": ("bodiag.generators.pso:ImprovedPso", "Improved particle swarm, which restarts when it stagnates"),
    "pso-plain": ("bodiag.generators.pso:Pso", "Plain particle swarm"),
    "qpso": ("bodiag.generators.qpso:Qpso", "Quantum-behaved particle swarm"),
    "optuna-tpe": ("bodiag.generators.adapters:OptunaTPE", "Optuna's TPE (extra: optuna)"),
    "optuna-cmaes": ("bodiag.generators.adapters:OptunaCMAES", "Optuna's CMA-ES (extra: optuna)"),
    "smac3": ("bodiag.generators.adapters:SMAC3", "SMAC3's hyperparameter facade (extra: smac3)"),
    "hyperopt": ("bodiag.generators.adapters:HyperoptTPE", "hyperopt's TPE (extra: hyperopt)"),
}
#: Those that are bodiag's own, and need no other library.
BUILT_IN = tuple(name for name, (home, _) in GENERATORS.items() if ".adapters:" not in home)


def options_of(kind: GeneratorLike) -> tuple[Option, ...]:
    """The options that `kind`, a built-in's name or a class, declares; `preset` is among them."""
    declared = getattr(_factory(kind), "OPTIONS", ())
    # A user's class may have an attribute of this name that means something else.
    return declared if isinstance(declared, tuple) and all(isinstance(o, Option) for o in declared) else ()


def refuse_reserved(options: Mapping[str, Any], caller: Callable[..., Any]) -> None:
    """Refuse a generator's options if one has a name that is taken on the way to it.

    Args:
        options: The options, by name.
        caller: The function that will pass them on, such as `optimize`. Its own arguments' names are taken too.

    Raises:
        InputError: A name is taken.
    """
    taken = {"self", *_signature(generator).parameters, *_signature(caller).parameters} - {"options"}
    if clash := taken.intersection(options):
        raise InputError(
            f"{min(clash)} is not an option of a generator: bodiag sets it, or takes it as a flag or an argument of "
            "its own. `bodiag run --list` shows the options."
        )


def settings_of(kind: GeneratorLike, /, **options: Any) -> dict[str, Any]:
    """Check a generator's options, and fill in the rest.

    Args:
        kind: A built-in's name, or a class.
        **options: Its keywords, which override its preset's.

    Returns:
        The value of every declared option. For a class that declares none, `options` as they are.

    Raises:
        InputError: If the generator does not take one of the options, or not that value.

    >>> settings_of("smac", preset="autoflow", acq_func="pi")["acq_func"]
    'PI'
    """
    if declared := options_of(kind):
        return vars(resolve(declared, getattr(_factory(kind), "PRESETS", {}), options))
    _check_call(kind, {"trials": 1, **options} if accepts(_factory(kind), "trials") else options)
    return options


def generator(kind: GeneratorLike, space: Space, seed: int = 0, trials: int | None = None, **options: Any) -> Generator:
    """Build a generator, to drive with your own loop of `ask` and `tell`.

    Args:
        kind: A built-in's name, such as "tpe" (see `GENERATORS`), or a class that is built as `cls(space, seed)`.
        space: The parameters to search.
        seed: A whole number from 0. The same seed, told the same losses, asks for the same configurations.
        trials: How many trials you mean to run, so that it can pace itself. Only a class that takes this keyword gets
            it.
        **options: The generator's own keywords. `options_of` lists those of a built-in.

    Returns:
        An object with `ask()`, which gives a config, and `tell(config, loss)`.

    Raises:
        InputError: If the name, an option or its value is unknown, or the class is not a generator.
        NotImplementedError: If the generator does not support this space.

    >>> from bodiag import Float, Space
    >>> tpe = generator("tpe", Space(Float("x", -1, 1)), seed=0, n_samples=50)
    >>> config = tpe.ask()
    >>> tpe.tell(config, config["x"] ** 2)
    """
    factory = _factory(kind)
    if not isinstance(space, Space):
        raise InputError(f"A generator needs a Space, such as Space(Float('x', 0, 1)) or problem.space, not {space!r}.")
    seed = whole_number("seed", seed, 0)
    if trials is not None:
        trials = whole_number("trials", trials, 1)
        if accepts(factory, "trials"):
            options["trials"] = trials
    _check_call(kind, options)
    built = factory(space, seed, **options)
    if missing := [method for method in ("ask", "tell") if not callable(getattr(built, method, None))]:
        raise InputError(
            f"{generator_name(kind)} has no {missing[0]}(). A generator needs ask() and tell(config, loss)."
        )
    return built


def generator_name(kind: GeneratorLike) -> str:
    """What to call `kind`: a built-in's name as it is, or a class's own."""
    return kind if isinstance(kind, str) else getattr(kind, "__name__", type(kind).__name__)


def accepts(function: Callable[..., Any], keyword: str) -> bool:
    """Whether `function` has a parameter named `keyword`."""
    return keyword in _signature(function).parameters


def _signature(function: Callable[..., Any]) -> inspect.Signature:
    try:
        return inspect.signature(function)
    except ValueError:  # compiled code may not state one
        return inspect.signature(lambda *arguments, **keywords: None)


def _check_call(kind: GeneratorLike, options: Mapping[str, Any]) -> None:
    """Refuse a class that cannot be built from a space, a seed and these keywords."""
    signature, name = _signature(_factory(kind)), generator_name(kind)
    parameters = list(signature.parameters.values())
    if not any(p.kind is p.VAR_KEYWORD for p in parameters):
        known = [p.name for p in parameters[2:]]
        for option in options:
            if option not in known:
                raise unknown(f"{name} option", option, known)
    try:
        signature.bind("space", "seed", **options)
    except TypeError as error:
        raise InputError(f"{name} cannot be built as {name}(space, seed): {error}.") from None


def _factory(kind: GeneratorLike) -> Callable[..., Generator]:
    if isinstance(kind, str):
        if kind not in GENERATORS:
            raise unknown("generator", kind, GENERATORS)
        return resolve_name(GENERATORS[kind][0])
    if not callable(kind):
        raise InputError(f"A generator is a built-in's name or a class with ask and tell, not {kind!r}.")
    return kind
