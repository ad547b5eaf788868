"""One line of the benchmark's table."""

from dataclasses import dataclass

HEADER = "| What | bodiag | Peer | Result | Target | Met |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Row:
    """Every field but `met` is text for the table, with its unit."""

    what: str
    ours: str
    peer: str  # its name and its figure
    result: str  # the ratio, with its spread over repeats
    target: str
    met: bool

    def __str__(self) -> str:
        met = "" if not self.target else "yes" if self.met else "**no**"
        return f"| {' | '.join((self.what, self.ours, self.peer, self.result, self.target, met))} |"
