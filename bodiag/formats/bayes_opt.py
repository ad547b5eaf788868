"""The state that bayes_opt 3 saves. The log of earlier versions is a table: see `dialects`."""

from typing import Any

from bodiag.formats.settings import Settings
from bodiag.run import Run


def is_state(document: Any) -> bool:
    return isinstance(document, dict) and {"params", "target", "pbounds"} <= document.keys()


def read_state(state: dict[str, Any], settings: Settings) -> Run:
    raise NotImplementedError
