"""One line of the benchmark's table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """Every field but `met` is text for the table, with its unit."""

    what: str
    ours: str
    peer: str  # its name and its figure
    result: str  # the ratio, with its spread over repeats
    target: str
    met: bool
