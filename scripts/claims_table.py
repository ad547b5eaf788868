"""Write the lessons' stored outcomes into docs/claims.md. Run it after `bodiag lessons --rebuild`."""

import re
from pathlib import Path

from bodiag.experiments.lessons import measuring, registry

PAGE = Path(__file__).parents[1] / "docs" / "claims.md"


def table() -> str:
    stored = (measuring.stored(registry.lesson(name)) for name in registry.LESSONS)
    claims = [claim for results in stored if results for claim in results.claims]
    lines = ["| Claim | Lesson | Outcome | Rules and measurements |", "|---|---|---|---|"]
    for claim in sorted(claims, key=lambda claim: (len(claim.claim), claim.claim)):
        rules = "<br>".join(f"{r.rule}: *{r.status}* ({r.evidence})" for r in claim.rules)
        lines.append(f"| **{claim.claim}** {claim.statement} | {claim.lesson} | **{claim.outcome}** | {rules} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    page = re.sub(r"(?m)^\| Claim \|.*\n(\|.*\n)*", lambda old: table(), PAGE.read_text(encoding="utf-8"))
    PAGE.write_text(page, encoding="utf-8")
