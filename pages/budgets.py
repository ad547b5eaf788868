"""Learning curves, what pruning did, and when the trials ran."""

from bodiag import summary
from bodiag.plots.budgets import budget_charts
from bodiag.ui import run_picker, show

diagnosis = run_picker.chosen_run(sample="pruned")
show.title("Budgets", f"{diagnosis.run.name} · did the training time go to the trials that deserved it?")
if diagnosis.encoded.curves is None:
    run_picker.offer_sample(
        "This run records no learning curves or budgets, so there is no pruning to audit.", "pruned"
    )
else:
    show.note(summary.pruning_line(diagnosis) or "No trial was stopped early.", "plain")
for finding in diagnosis.findings:
    if finding.code == "pruner-kills-winners":
        show.note(f"{finding.message}\nWhat to change: {finding.fix}", "warn", finding.title)
charts = budget_charts(diagnosis)
show.charts(charts[:1])
show.charts(charts[1:])
