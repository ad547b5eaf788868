"""Generators' options as `key=value` text, for command lines and pages' addresses."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from bodiag.errors import InputError

_WORDS = {"none": None, "true": True, "false": False}


def parse_settings(pairs: Iterable[str]) -> dict[str, Any]:
    """Options from `pairs` of key=value. Values are numbers, true, false, none or JSON; anything else is text.

    >>> parse_settings(["xi=0.01", "loss_transformer=None", "acq_func=PI"])
    {'xi': 0.01, 'loss_transformer': None, 'acq_func': 'PI'}
    """
    settings = {}
    for pair in pairs:
        key, equals, value = map(str.strip, pair.partition("="))
        if not key or not equals:
            raise InputError(f"Write a setting as key=value, such as n_samples=500, not {pair!r}.")
        settings[key] = _parse(value)
    return settings


def parse_generator(words: str) -> tuple[str, dict[str, Any]]:
    """A generator's name and its options, which follow it in `words` after spaces or commas.

    >>> parse_generator("tpe n_samples=500,bw_method=cv")
    ('tpe', {'n_samples': 500, 'bw_method': 'cv'})
    """
    name, *pairs = re.split(r"(?<![\s,])[\s,]+(?=\w+\s*=)", words.strip().rstrip(","))
    return name, parse_settings(pairs)


def format_settings(settings: Mapping[str, Any]) -> list[str]:
    """`settings` as the pairs that `parse_settings` reads back."""
    return [f"{key}={json.dumps(v) if isinstance(v, list | tuple | dict) else v}" for key, v in settings.items()]


def _parse(value: str) -> Any:
    if value.lower() in _WORDS:
        return _WORDS[value.lower()]
    for read in (int, float, json.loads):
        try:
            return read(value)
        except (ValueError, RecursionError):
            continue
    return value
