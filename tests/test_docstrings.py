"""Every exported function and class explains each of its arguments and fields."""

import inspect
import pkgutil
import re
from importlib import import_module

import pytest

import bodiag

PACKAGES = ["bodiag", *(found.name for found in pkgutil.walk_packages(bodiag.__path__, "bodiag.") if found.ispkg)]


def unexplained(thing):
    """What its own docstring leaves out. A base class may explain the fields that it declares."""
    doc = thing.__doc__ or ""
    if not doc or doc.startswith(f"{thing.__name__}("):  # a dataclass without one gets its signature instead
        return ["the docstring itself"]
    for base in getattr(thing, "__mro__", ())[1:]:
        if inspect.get_annotations(base) and not (base.__doc__ or "").startswith(f"{base.__name__}("):
            doc += f"\n{base.__doc__}"
    if getattr(thing, "_is_protocol", False):
        return []
    try:
        names = inspect.signature(thing).parameters
    except ValueError:  # it is built like the dict or the exception that it extends
        return []
    return [name for name in names if not name.startswith("_") and not re.search(rf"`\**{name}\b|\b{name}:", doc)]


@pytest.mark.parametrize("package", PACKAGES)
def test_exported_names_explain_their_arguments_and_fields(package):
    module = import_module(package)
    exported = {name: getattr(module, name) for name in getattr(module, "__all__", ())}
    defined = {name: thing for name, thing in exported.items() if inspect.isclass(thing) or inspect.isfunction(thing)}
    assert {name: missing for name, thing in defined.items() if (missing := unexplained(thing))} == {}


def test_an_argument_counts_only_where_it_is_named_as_one():
    def scale(values, factor, offset):
        """Multiply `values` by a factor.

        Args:
            offset: What to add.
        """

    assert unexplained(scale) == ["factor"]
    assert unexplained(lambda: None) == ["the docstring itself"]
