"""Runs the checks side by side, in rounds, so that the result does not depend on how many cores there are."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

from bodiag.checks.design import Conclusion, Design, Steps, SupportQuery
from bodiag.checks.experiment import Experiment, Trace
from bodiag.checks.faults import conclude_from_fault
from bodiag.checks.pool import Runner, worker_pool
from bodiag.checks.registry import CHECKS
from bodiag.checks.reproduce import script
from bodiag.checks.results import CheckReport, CheckResult
from bodiag.checks.worker import REHEARSAL
from bodiag.errors import InputError, whole_number
from bodiag.generators.registry import GeneratorLike, generator_name, refuse_reserved, settings_of
from bodiag.processes import Cancelled
from bodiag.space import is_number

MAX_TRIALS = 8_000


def check(
    generator: GeneratorLike,
    seed: int = 0,
    *,
    jobs: int | None = None,
    timeout: float = 20,
    progress: Callable[[int, int], object] | None = None,
    cancel: Callable[[], bool] | None = None,
    **options: Any,
) -> CheckReport:
    """Run every check on an optimiser, in other processes.

    Args:
        generator: A class with ask and tell, a function of a space and a seed that builds one, or a built-in's name.
        seed: The same seed gives the same result, whatever `jobs` is.
        jobs: How many processes to use; by default, one a core.
        timeout: A trial counts as hung after this many seconds, or 20 times the slowest so far if that is more.
        progress: Called as `progress(trials done, trials expected)`.
        cancel: The suite ends early once `cancel()` is true.
        options: Keywords for the generator.

    Returns:
        Each check's result, with its evidence.

    Raises:
        InputError: The generator or an option is wrong, or it cannot be sent to another process.

    >>> [result.name for result in check("random").failures]
    ['converges']
    """
    from joblib import cpu_count

    suite = Suite(whole_number("seed", seed, 0))
    jobs = cpu_count() if jobs is None else whole_number("jobs", jobs, 1)
    if not (is_number(timeout) and 0 < timeout <= 86_400):
        raise InputError(f"timeout must be a number of seconds above 0 and up to a day, not {timeout!r}.")
    refuse_reserved(options, check)
    settings_of(generator, **options)

    def tick(done: int) -> None:
        if progress:
            progress(done, max(done, suite.expected_trials))
        if cancel and cancel():
            raise Cancelled

    with suppress(Cancelled), worker_pool(generator, options, jobs, timeout, tick) as pool:
        suite.run(pool)
    if progress:
        progress(suite.spent, suite.spent)
    return suite.report(generator, options)


class Suite:
    """Starts each check once those that it needs are done, and serves its experiments within the budget.

    Args:
        seed: Decides every experiment.

    Attributes:
        spent: The trials run so far.
    """

    def __init__(self, seed: int) -> None:
        self.spent = 0
        self._seed, self._design = seed, Design(seed)
        self._conclusions: dict[str, Conclusion] = {}
        self._running: dict[str, tuple[Steps[Conclusion], Sequence[Experiment]]] = {}
        self._traces: dict[Experiment, Trace] = {}  # the longest of each run, whose start serves for shorter ones

    @property
    def expected_trials(self) -> int:
        """A guess at how many trials the whole suite will take."""
        return min(self.spent + 250 * (len(CHECKS) - len(self._conclusions) - len(self._running)), MAX_TRIALS)

    def run(self, runner: Runner) -> None:
        """Run every check to its end. `runner` turns each round's experiments into traces."""
        while self._start_ready() or self._running:
            wanted = self._grant()
            for experiment, trace in zip(wanted, runner(wanted), strict=True):
                self._traces[_any_length(experiment)] = trace
                if trace.fault:  # it ended early
                    self.spent -= experiment.trials - len(trace.trials) - (trace.fault.kind != "unsupported")
            for name, (steps, experiments) in list(self._running.items()):
                self._serve(name, steps, [self._trace(experiment) for experiment in experiments])

    def _start_ready(self) -> bool:
        ready = [
            name
            for name, entry in CHECKS.items()
            if name not in self._conclusions
            and name not in self._running
            and {*entry.needs, *entry.after} <= set(self._conclusions)
        ]
        for name in ready:
            if root := self._failed_need(name):
                self._conclusions[name] = Conclusion("skipped", f"Fix {root} first: this check depends on it.")
            else:
                kind = import_module(f"bodiag.checks.kinds.{name.replace('-', '_')}")
                self._advance(name, kind.examine(self._design), None)
        return bool(ready)

    def _failed_need(self, name: str) -> str | None:
        for need in CHECKS[name].needs:
            if root := self._failed_need(need) or self._root(need):
                return root
        return None

    def _root(self, name: str) -> str | None:
        """If this check failed, the check that names the cause."""
        conclusion = self._conclusions.get(name)
        if conclusion is None or conclusion.status != "fail" or conclusion.contained:
            return None
        return self._first_root(conclusion.unless) or name

    def _first_root(self, names: Sequence[str]) -> str | None:
        return next(filter(None, map(self._root, names)), None)

    def _grant(self) -> list[Experiment]:
        """This round's new experiments, longest first. A check that the budget cannot cover ends here."""
        granted: dict[Experiment, Experiment] = {}
        for name, (_, experiments) in list(self._running.items()):
            plan = dict(granted)
            for e in experiments:
                key = _any_length(e)
                if not self._known(e) and (key not in plan or plan[key].trials < e.trials):
                    plan[key] = e
            if self.spent + _cost(*plan.values()) <= MAX_TRIALS:
                granted = plan
            else:
                del self._running[name]
                seen = f"The suite's {MAX_TRIALS:,} trials did not settle this check."
                self._conclusions[name] = Conclusion("warn", seen, unless=CHECKS[name].after)
        self.spent += _cost(*granted.values())
        return sorted(granted.values(), key=lambda e: -e.trials)

    def _known(self, experiment: Experiment) -> bool:
        trace = self._traces.get(_any_length(experiment))
        return trace is not None and (trace.fault is not None or len(trace.trials) >= experiment.trials)

    def _trace(self, experiment: Experiment) -> Trace:
        trace = self._traces[_any_length(experiment)]
        return trace if trace.fault or trace.experiment == experiment else trace.first(experiment.trials)

    def _serve(self, name: str, steps: Steps[Conclusion], traces: list[Trace]) -> None:
        del self._running[name]
        for trace in traces:
            if trace.fault is None or (
                trace.fault.kind == "unsupported" and isinstance(trace.experiment, SupportQuery)
            ):
                continue
            if trace.fault.kind == "refused" and len(self._traces) == 1:  # a bad option, or a missing extra
                raise InputError(trace.fault.message)
            self._conclusions[name] = conclusion = conclude_from_fault(trace)
            if conclusion.status == "fail" and trace.experiment.plain and name != "in-space":
                if not self._root("in-space"):
                    self._conclusions["in-space"] = conclusion
                self._conclusions[name] = Conclusion("skipped", "Fix in-space first: this check depends on it.")
            return
        self._advance(name, steps, traces)

    def _advance(self, name: str, steps: Steps[Conclusion], traces: list[Trace] | None) -> None:
        try:
            self._running[name] = steps, next(steps) if traces is None else steps.send(traces)
        except StopIteration as stop:
            self._conclusions[name] = stop.value

    def report(self, generator: GeneratorLike, options: Mapping[str, Any]) -> CheckReport:
        """The results so far. `generator` and its `options` are named in the lines that reproduce a fault."""
        results = tuple(self._result(name, generator, options) for name in CHECKS)
        cancelled = len(self._conclusions) < len(CHECKS)
        return CheckReport(generator_name(generator), self._seed, self.spent, results, cancelled)

    def _result(self, name: str, generator: GeneratorLike, options: Mapping[str, Any]) -> CheckResult:
        conclusion = self._conclusions.get(name, Conclusion("skipped", "Cancelled."))
        if conclusion.status in ("fail", "warn") and (root := self._first_root(conclusion.unless)):
            conclusion = Conclusion("skipped", f"Fix {root} first: it would explain what this check saw.")
        shown = conclusion.traces[-1] if conclusion.traces else None
        flagged = conclusion.status in ("fail", "warn")
        return CheckResult(
            name=name,
            status=conclusion.status,
            seen=conclusion.seen,
            expected=conclusion.expected if flagged else "",
            cause=conclusion.cause if flagged else "",
            reproduce=script(generator, options, conclusion) if flagged and shown else "",
            traceback=shown.fault.traceback if shown and shown.fault else "",
            p_value=conclusion.p_value,
            evidence=conclusion.evidence,
            run=shown.to_run(f"{generator_name(generator)}, {name} check") if shown and shown.trials else None,
            parameter=conclusion.parameter,
        )


def _any_length(experiment: Experiment) -> Experiment:
    return experiment.but(trials=0)


def _cost(*experiments: Experiment) -> int:
    return sum(e.trials + REHEARSAL * bool(e.hash_seed) for e in experiments)
