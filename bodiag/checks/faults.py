"""The conclusion of a check in which the optimiser raised, hung, died or returned nonsense."""

from bodiag.checks.design import Conclusion
from bodiag.checks.experiment import BATCH, Experiment, Trace

_PLAIN_CAUSES = {
    "stray": "a proposal is not clipped to its bounds, not rounded to low + k × step, or lacks a parameter.",
    "crash": "see the traceback. For a kind of parameter that it does not support, raise NotImplementedError in "
    "__init__.",
    "hang": "a loop that never ends, at the place in the traceback. If it is only slow, raise the timeout.",
}


def conclude_from_fault(trace: Trace) -> Conclusion:
    """The conclusion from a `trace` that has a fault: skipped if it declined the space, and else failed."""
    fault = trace.fault
    assert fault is not None
    if fault.kind == "unsupported":
        return Conclusion("skipped", f"It does not support this check's space ({fault.message or 'no reason given'}).")
    setting, cause = _setting(trace.experiment)
    return Conclusion(
        "fail",
        f"{fault.message} {setting}".strip(),
        "a valid value for each active parameter from every ask(), and no error.",
        cause or _PLAIN_CAUSES.get(fault.kind, _PLAIN_CAUSES["crash"]),
        [trace],
        shows="trace.configs[-1]",
    )


def _setting(e: Experiment) -> tuple[str, str]:
    """What was unusual about the experiment, and why that tends to go wrong."""
    if e.failures:
        told = {"nan": "NaN", "inf": "infinity", "high": "a constant"}[e.failures]
        return f"It had been told {told} for failed trials.", f"{told} reaches the model. Count it as the worst loss."
    if e.order != "plain":
        return (
            f"It was asked up to {3 if e.order == 'lagged' else BATCH} times before a tell, and told out of order.",
            "it assumes that each tell answers the latest ask. Look a trial up by the config that tell receives.",
        )
    if not e.plain:
        return (
            f"It was told {e.scale:g} × loss {'−' if e.shift < 0 else '+'} {abs(e.shift):g}.",
            "a logarithm, exponential or division assumes positive losses near 1. Rank or standardise them first.",
        )
    return "", ""
