"""Ask/tell optimisers."""

from bodiag.generators.options import Option
from bodiag.generators.registry import (
    GENERATORS,
    Generator,
    Notes,
    generator,
    generator_name,
    options_of,
    settings_of,
)

__all__ = ["GENERATORS", "Generator", "Notes", "Option", "generator", "generator_name", "options_of", "settings_of"]
