"""The space of a define-by-run study, as far as its trials have shown it."""

import dataclasses
from collections.abc import Mapping, Sequence

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial

from bodiag.space import Choice, Config, Float, Int, Parameter, Space


def config_of(trial: FrozenTrial) -> Config:
    """The parameters of `trial`. A category is its index, because Optuna allows repeated and NaN choices."""
    return {
        name: int(d.to_internal_repr(trial.params[name]))
        if isinstance(d, CategoricalDistribution)
        else trial.params[name]
        for name, d in trial.distributions.items()
    }


def params_of(config: Config, distributions: Mapping[str, BaseDistribution]) -> Config:
    """The values of `config` as Optuna has them, for the names in `distributions`."""
    return {name: d.to_external_repr(config[name]) for name, d in distributions.items() if name in config}


def infer_space(trials: Sequence[FrozenTrial]) -> Space | None:
    """The space that `trials` came from; None if they have no parameters.

    A parameter that some lack is made conditional on an earlier, discrete one whose value tells which. Failing that,
    it counts as always active.
    """
    seen: dict[str, dict[BaseDistribution, None]] = {}
    for trial in trials:
        for name, distribution in trial.distributions.items():
            seen.setdefault(name, {})[distribution] = None
    configs, parameters = [config_of(trial) for trial in trials], list[Parameter]()
    for name, distributions in seen.items():
        parameter = _covering(name, list(distributions))
        parameters.append(dataclasses.replace(parameter, when=_condition(name, parameters, configs)))
    return Space(*parameters) if parameters else None


def _covering(name: str, distributions: list[BaseDistribution]) -> Parameter:
    """One parameter for all the ranges that a name has had."""
    last = distributions[-1]
    if isinstance(last, CategoricalDistribution):
        return Choice(name, range(len(last.choices)))
    ranges = [d for d in distributions if isinstance(d, FloatDistribution | IntDistribution)]
    low, high, step = min(d.low for d in ranges), max(d.high for d in ranges), ranges[-1].step
    if step and not all(d.step == step and d.low in Float(name, low, high, step=step) for d in ranges):
        step = None
    log = all(d.log for d in ranges)
    if all(isinstance(d, IntDistribution) for d in ranges):
        return Int(name, int(low), int(high), log=log, step=int(step or 1))
    return Float(name, low, high, log=log, step=step)


def _condition(name: str, earlier: list[Parameter], configs: list[Config]) -> dict[str, list[float]] | None:
    having, lacking = [c for c in configs if name in c], [c for c in configs if name not in c]
    # A parent with many values can fit a few trials by chance.
    parents = sorted((p for p in earlier if lacking and p.levels <= 100), key=lambda p: p.levels)
    for parent in parents:
        values = {config.get(parent.name) for config in having}
        if all(v in parent for v in values) and not any(config.get(parent.name) in values for config in lacking):
            return {parent.name: sorted(v for v in values if v is not None)}
    return None
