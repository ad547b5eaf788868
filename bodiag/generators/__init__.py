"""Ask/tell optimisers."""

from bodiag.generators.registry import GENERATORS, Generator, Notes, Option, generator, generator_name, options_of

__all__ = ["GENERATORS", "Generator", "Notes", "Option", "generator", "generator_name", "options_of"]
