"""Whether a trial that is made again is the one that was recorded."""

import math

from bodiag.space import Config


def same_config(config: Config, recorded: Config) -> bool:
    """Whether `config` is `recorded`, but for the last digits, and for objects, which a file holds in another form."""
    return config.keys() == recorded.keys() and all(
        value == recorded[name]
        or not isinstance(value, str | int | float | None)
        or (isinstance(value, float) and isinstance(recorded[name], float) and math.isclose(value, recorded[name]))
        for name, value in config.items()
    )
