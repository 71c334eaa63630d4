"""A paper's claims with their verdicts, as a table and as a page."""

from collections.abc import Sequence
from math import isnan, nan
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd

from schemasim.formats.tables import csv_text
from schemasim.formats.text import write_text

Verdict = Literal["holds", "partly", "does not hold", "not measured"]


class Claim(NamedTuple):
    claim: str
    """A short name."""
    paper: str
    """What the paper says."""
    measure: str
    """What `estimate` is."""
    rule: str
    """How the verdict follows from it."""
    verdict: Verdict = "not measured"
    estimate: float = nan
    low: float = nan
    high: float = nan
    seeds: str = ""
    detail: str = ""


def graded(estimate: float, holds: float, partly: float) -> Verdict:
    """The verdict for an estimate that must reach `holds`, or at least `partly`."""
    if isnan(estimate):
        return "not measured"
    return "holds" if estimate >= holds else "partly" if estimate >= partly else "does not hold"


def markdown_table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |\n" for line in lines
    )


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write CSV with numbers to four decimal places, and nothing for a missing one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_text(path, csv_text(list(table), (map(_cell, row) for row in table.itertuples(index=False))))


def write_claims(claims: Sequence[Claim], folder: Path, before: str, after: str = "") -> None:
    """Write claims.csv, and README.md with the same table between two pieces of Markdown."""
    write_table(pd.DataFrame(claims, columns=list(Claim._fields)), folder / "claims.csv")
    rows = [(one.paper, f"**{one.verdict}**", _found(one), one.seeds, one.rule) for one in claims]
    table = markdown_table(("The paper says", "Verdict", "We measured (95% interval)", "Seeds", "Rule"), rows)
    write_text(folder / "README.md", f"{before.strip()}\n\n{table}\n{after.strip()}".strip() + "\n")


def _cell(value: object) -> object:
    return ("" if isnan(value) else round(value, 4)) if isinstance(value, float) else value


def _found(claim: Claim) -> str:
    if isnan(claim.estimate):
        return claim.detail
    interval = "" if isnan(claim.low) else f" ({claim.low:.2f} to {claim.high:.2f})"
    return f"{claim.measure}: {claim.estimate:.2f}{interval}. {claim.detail}".strip()
