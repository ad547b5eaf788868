"""How the run shared its trials among the values of a choice."""

from bodiag.plots.choices import plot_early_late, plot_shares, value_summaries
from bodiag.plots.groups import split_parameter
from bodiag.plots.history import plot_history
from bodiag.ui import address, run_picker, show

diagnosis = run_picker.chosen_run()
run = diagnosis.run
show.title("Choices", f"{run.name}: did the trials go to the choice that earned them?")

name = split_parameter(diagnosis)
if name is not None:
    names = [name, *(other for other in run.parameters if other != name)]
    name = address.select("Parameter", "parameter", names, width=360)
if run.order == "unknown":
    show.note("The order of these trials is unknown, so early and late mean only the top and the bottom of the file.")

show.charts([plot_shares(diagnosis, name), plot_early_late(diagnosis, name)])
rows = [
    [
        s.name,
        s.trials,
        s.failed,
        f"{s.early:.0%}",
        f"{s.late:.0%}",
        "–" if s.best is None else s.best,
        "★ best" * s.leads,
    ]
    for s in value_summaries(diagnosis, name)
]
show.table([name or "", "Trials", "Failed", "Early share", "Late share", f"Best {run.objective}", ""], rows)
show.chart(plot_history(diagnosis, by=name))
