"""bodiag's checks as pytest tests, one a check."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from typing import Any

import pytest

from bodiag.checks import CHECKS, CheckReport, check
from bodiag.errors import unknown
from bodiag.generators.registry import GeneratorLike, generator_name

Reasons = Mapping[str, str]


class CheckWarning(UserWarning):
    """A check found a weakness, but no defect."""


class CheckFailure(AssertionError):
    """A check found a defect."""


def parametrize_with_checks(
    generators: GeneratorLike | Iterable[GeneratorLike],
    *,
    expected_failed_checks: Reasons | Callable[[GeneratorLike], Reasons | None] | None = None,
    **settings: Any,
) -> pytest.MarkDecorator:
    """Decorate a test that takes `generator` and `check`, and calls `check(generator)`.

    Args:
        generators: One or several of what `bodiag.check` takes.
        expected_failed_checks: A dict from a check's name to the reason why it fails, or a function from a generator to
            such a dict. An expected failure that passes is an error, so that the list stays true.
        settings: Keywords for `bodiag.check`, which runs once for each generator, when its first test does.

    Returns:
        A mark that makes a test of each check on each generator.

    >>> @parametrize_with_checks(["tpe", "random"], expected_failed_checks=lambda generator: {})
    ... def test_optimiser(generator, check):
    ...     check(generator)
    """
    cases = []
    for generator in (
        generators if isinstance(generators, Iterable) and not isinstance(generators, str) else [generators]
    ):
        given = expected_failed_checks(generator) if callable(expected_failed_checks) else expected_failed_checks
        reasons = given or {}
        if strangers := sorted(set(reasons) - set(CHECKS)):
            raise unknown("check", strangers[0], CHECKS)
        report = cache(partial(check, generator, **settings))
        for name in CHECKS:
            marks = (
                [pytest.mark.xfail(reason=reasons[name], raises=CheckFailure, strict=True)] if name in reasons else []
            )
            label = f"{generator_name(generator)}-{name}"
            cases.append(pytest.param(generator, partial(_hold, name, report), id=label, marks=marks))
    return pytest.mark.parametrize(("generator", "check"), cases)


def _hold(name: str, report: Callable[[], CheckReport], generator: object = None) -> None:
    __tracebackhide__ = True
    result = report()[name]
    if result.status == "fail":
        raise CheckFailure("\n\n".join(filter(None, (result.message, result.traceback, result.reproduce))))
    if result.status == "skipped":
        pytest.skip(result.message)
    if result.status == "warn":
        warnings.warn(f"{name}: {result.message}", CheckWarning, stacklevel=2)
