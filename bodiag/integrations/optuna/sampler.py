"""bodiag's generators as an Optuna sampler."""

import dataclasses
import math
import statistics
import threading
import zlib
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from bodiag import generators
from bodiag.errors import InputError, unknown, whole_number
from bodiag.generators.model_based import ModelBased
from bodiag.generators.registry import BUILT_IN
from bodiag.integrations.optuna.search_space import config_of, infer_space, params_of
from bodiag.space import Config, Space


class Sampler(BaseSampler):
    """An Optuna sampler that asks one of bodiag's own generators.

    It learns the space from the study's trials, so the first trial, and any parameter that is new, is drawn at random.
    A failed or infeasible trial counts as the worst. A pruned one counts as its last value if that is worse than the
    median completed trial, and else as failed.

    Args:
        generator: A built-in's name, such as "gp" or "tpe".
        seed: The same seed gives the same study, unless trials run in parallel.
        trials: How many trials the study will have, by which the generator paces itself.
        **options: The generator's own keywords.

    Raises:
        InputError: If the generator or an option is unknown; in its first trial, if a study has several objectives.

    >>> import optuna
    >>> study = optuna.create_study(sampler=Sampler("gp", seed=0))
    >>> study.optimize(lambda trial: (trial.suggest_float("x", -5, 5) - 2) ** 2, n_trials=20)
    >>> round(study.best_params["x"])
    2
    """

    def __init__(self, generator: str = "gp", seed: int = 0, trials: int | None = None, **options: Any) -> None:
        if generator not in BUILT_IN:
            raise unknown("built-in generator", generator, BUILT_IN)
        generators.settings_of(generator, **options)
        self._kind, self._seed, self._options = generator, whole_number("seed", seed, 0), options
        self._trials = None if trials is None else whole_number("trials", trials, 1)
        self._lock = threading.Lock()
        self._begin(None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        """Catch up with `study` before its next `trial`, and return every parameter that it has shown."""
        _refuse_several_objectives(study)
        with self._lock:
            self._catch_up(study, trial.number)
            return {name: d for name, d in self._distributions.items() if not d.single()}

    def sample_relative(self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]) -> Config:
        """The generator's proposal for this `trial` of `study`: a value for each active name of `search_space`."""
        if not search_space:
            return {}
        with self._lock:
            self._catch_up(study, trial.number)
            if self._generator is None:
                return {}
            self._asked[trial.number] = config = self._generator.ask()
            return params_of(config, search_space)

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        """A random value of `param_distribution` for `param_name`, which the proposal for `trial` of `study` lacked."""
        _refuse_several_objectives(study)
        draws = RandomSampler(self._seed_for(trial.number, zlib.crc32(param_name.encode())))
        return draws.sample_independent(study, trial, param_name, param_distribution)

    def _seed_for(self, *keys: int) -> int:
        """With a trial's number as a key, a resumed study or a second worker does not draw the same again."""
        return int(np.random.SeedSequence([self._seed, *keys]).generate_state(1)[0])

    def _begin(self, name: str | None) -> None:
        self._study_name, self._finished = name, dict[int, FrozenTrial]()
        self._space: Space | None = None
        self._generator: generators.Generator | None = None
        self._distributions: dict[str, BaseDistribution] = {}
        self._asked: dict[int, Config] = {}  # what the generator awaits a result for, by trial number

    def _catch_up(self, study: Study, number: int) -> None:
        if study.study_name != self._study_name or number in self._finished:  # it now serves another study
            self._begin(study.study_name)
        trials = study.get_trials(deepcopy=False)
        others = [t for t in trials if t.number not in self._finished and t.number != number]
        news = [t for t in others if t.state.is_finished()]
        self._finished |= {t.number: t for t in news}
        if not all(self._fits(t) for t in news if _whole(t)):
            whole = [t for t in self._finished.values() if _whole(t)]
            self._distributions = {name: d for t in whole for name, d in t.distributions.items()}
            if (space := infer_space(whole)) and space != self._space:
                seed = self._seed_for(number)
                self._generator = generators.generator(self._kind, space, seed, self._trials, **self._options)
                self._space, self._asked, news = space, {}, list(self._finished.values())
        for trial in news:
            self._tell(trial, -1 if study.direction == StudyDirection.MAXIMIZE else 1)
        if isinstance(self._generator, ModelBased):
            for trial in others:  # those of other workers
                if trial.state == TrialState.RUNNING and trial.number not in self._asked and self._fits(trial):
                    self._asked[trial.number] = config = config_of(trial)
                    self._generator.expect(config)

    def _fits(self, trial: FrozenTrial) -> bool:
        """Whether the trial has just the parameters that the space predicts, within their ranges."""
        if self._space is None:
            return False
        config = config_of(trial)
        active = self._space.active(config)
        return len(active) == len(config) and all(p.name in config and config[p.name] in p for p in active)

    def _tell(self, trial: FrozenTrial, sign: int) -> None:
        if self._generator is None or self._space is None:
            return
        asked, loss = self._asked.pop(trial.number, None), self._loss(trial, sign)
        if not isinstance(self._generator, ModelBased):  # a swarm learns only from its own asks
            if asked is not None:
                self._generator.tell(asked, loss)
            return
        config = {**(asked or {}), **config_of(trial)}
        if trial.params and not self._fits(trial):  # it ended early, or a parameter's condition is unknown
            config = self._filled(self._space, config, trial.number)
        config = {p.name: config.get(p.name) for p in self._space.active(config)}
        if asked is not None and asked != config:
            self._generator.withdraw(asked)
        if all(value in self._space[name] for name, value in config.items()):  # an enqueued one may lie outside
            self._generator.tell(config, loss)

    def _filled(self, space: Space, config: Config, number: int) -> Config:
        rng = np.random.default_rng(self._seed_for(number, 0))
        for p in space:
            if p.name not in config:
                config |= Space(dataclasses.replace(p, when=None)).sample(rng, 1)[0]
        return config

    def _loss(self, trial: FrozenTrial, sign: int) -> float:
        if _infeasible(trial):
            return math.nan
        if trial.state == TrialState.COMPLETE and trial.value is not None:
            return sign * trial.value
        if trial.state != TrialState.PRUNED or trial.last_step is None:
            return math.nan
        last = sign * trial.intermediate_values[trial.last_step]
        complete = [t.value for t in self._finished.values() if t.state == TrialState.COMPLETE and t.value is not None]
        # A pruned trial that beats most final results was measured on another scale, or too early to compare.
        return math.nan if complete and last < sign * statistics.median(complete) else last


def _whole(trial: FrozenTrial) -> bool:
    """Whether the trial got as far as training, and so has suggested all its parameters."""
    return trial.state == TrialState.COMPLETE or bool(trial.intermediate_values)


def _infeasible(trial: FrozenTrial) -> bool:
    return any(value > 0 for value in getattr(trial, "constraints", {}).values())  # Optuna 4 has none


def _refuse_several_objectives(study: Study) -> None:
    if len(study.directions) > 1:
        raise InputError(
            f"bodiag's Sampler serves one objective, but this study has {len(study.directions)}. Combine them into "
            "one value, or use Optuna's TPESampler or NSGAIISampler."
        )
