"""The result of asking which parameters matter."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bodiag.diagnostics.effects import sentences
from bodiag.diagnostics.effects.code import space_code
from bodiag.diagnostics.effects.importance import Matters
from bodiag.diagnostics.effects.next_space import Action
from bodiag.diagnostics.effects.sample import Sample
from bodiag.diagnostics.effects.surface import Surface
from bodiag.diagnostics.results import Record, plain
from bodiag.errors import InputError, unknown
from bodiag.run import Run
from bodiag.space import Parameter, Space

if TYPE_CHECKING:
    import plotly.graph_objects as go


@dataclass(frozen=True)
class EffectCurve:
    """How the objective changes with one parameter, while the others are as in the best trials.

    Attributes:
        values: Values of the parameter across its range; of a choice, those that were tried.
        expected: The objective to expect at each, within the range that the completed trials span.
        low: The lower edge of a 90% band around that.
        high: The upper edge.
    """

    values: tuple[Any, ...]
    expected: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]


@dataclass(frozen=True)
class ParameterEffect(Record):
    """What a run shows about one parameter.

    Attributes:
        name: The parameter's name.
        importance: Its share of all the parameters' effects over the whole space; None if the run cannot tell.
        matters: "yes", "no" or "unclear".
        action: "keep", "narrow", "widen" or "fix"; or "drop", if the next space no longer switches it on.
        reason: Why.
        next: The parameter as the next space has it; None if it is dropped.
        good: If it matters, the parameter cut to the part of its searched range that is not clearly worse.
        curve: Its effect curve; None if it did not vary or the run cannot tell.
    """

    name: str
    importance: float | None
    matters: Matters
    action: Action
    reason: str
    next: Parameter | None
    good: Parameter | None = None
    curve: EffectCurve | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Effects:
    """Which parameters matter, and where to search next. `effects[name]` gives one parameter's answers.

    Attributes:
        run: The run. The answers are about `run.objective`.
        obstacle: A sentence on why the run cannot tell, or None if it can.
        parameters: The answers for each parameter, the most important first.
        space: The space to search next; a fixed parameter stays in it, with one value. If the run cannot tell, this
            is `searched`.
        searched: The space that the run searched, as declared or inferred; None if it has no parameters.
        quality: The correlation between the trials' results and what the model predicts for each without it.
        notes: Sentences on how other objectives, and pruned, failed and infeasible trials, were treated.
        sample: The trials that were modelled, for charts.
        surface: The model, for charts; None if the run cannot tell.
    """

    run: Run
    obstacle: str | None = None
    parameters: tuple[ParameterEffect, ...] = ()
    space: Space | None = None
    searched: Space | None = None
    quality: float | None = None
    notes: tuple[str, ...] = ()
    sample: Sample | None = None
    surface: Surface | None = None

    def __getitem__(self, name: str) -> ParameterEffect:
        by_name = {p.name: p for p in self.parameters}
        if name not in by_name:
            raise unknown("parameter", name, by_name)
        return by_name[name]

    def __repr__(self) -> str:
        return sentences.as_text(self)

    def _repr_html_(self) -> str:
        from bodiag.report.effects import effects_fragment

        return effects_fragment(self)

    @property
    def summary(self) -> str:
        """A sentence on what matters and one on what to change, or else the `obstacle`."""
        return self.obstacle or f"{sentences.what_matters(self)} {sentences.what_to_change(self)}"

    @property
    def basis(self) -> str:
        """Sentences on how well the model predicts, followed by the `notes`."""
        return sentences.basis(self)

    def change(self, name: str) -> str:
        """The range of the parameter `name` in words, followed by its next range if that differs."""
        assert self.searched
        return sentences.change(self[name], self.searched[name])

    def plot(self) -> go.Figure:
        """A Plotly figure of the effect curves over the trials, the most important parameter first."""
        from bodiag.report.effects import effects_figure

        return effects_figure(self)

    def code(self, tool: str = "optuna") -> str:
        """The next space as Python source to paste.

        Args:
            tool: "optuna" defines `suggest(trial) -> config`, "sklearn" `param_distributions`, "ray" `param_space`
                and "wandb" `sweep`. The tools' full names, such as "scikit-learn", work too.

        Raises:
            InputError: If there is no such tool, or the run has no parameters.
        """
        if self.space is None:
            raise InputError(f"There is no space to write. {self.obstacle}")
        return space_code(self.space, tool, self.run)

    def to_dict(self) -> dict[str, Any]:
        """The effects as plain JSON values."""
        about = {name: getattr(self.run, name) for name in ("name", "objective", "direction")}
        own = {name: getattr(self, name) for name in ("summary", "obstacle", "quality", "notes", "parameters")}
        return dict(plain(about | own))
