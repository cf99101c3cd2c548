"""An outcome's table as text, laid out once for the report, the app, LaTeX and Markdown."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from sdhc.evaluation.significance import LEVEL
from sdhc.reproduction.outcome import Outcome
from sdhc.reproduction.scores import SCORES
from sdhc.reproduction.verdicts import Verdict

ADDED = "Not from the paper"
COLOURS: dict[Verdict, str] = {"Holds": "green", "Unclear": "orange", "Fails": "red"}


class ResultCell(NamedTuple):
    here: str
    paper: str = ""


class ResultTable(NamedTuple):
    headings: list[str]
    rows: list[list[ResultCell]]
    """The paper's own."""
    added: list[list[ResultCell]]
    key: str
    """How to read a cell."""

    def written(self, write: Callable[[ResultCell], str], divider: str) -> list[list[str]]:
        """Every row as text, with a line that sets ours apart."""
        between = [[divider, *[""] * (len(self.headings) - 1)]] if self.added else []
        rows, added = ([list(map(write, row)) for row in part] for part in (self.rows, self.added))
        return [*rows, *between, *added]


def table(outcome: Outcome) -> ResultTable:
    """A column for each score or, for a figure, for each value of its axis."""
    entry = outcome.entry
    summary = outcome.summary
    headings = [SCORES[name].heading for name in entry.scores]
    key = ["Mean ± standard deviation."]
    if entry.axis:
        shown = "test3" if "test3" in entry.scores else entry.scores[0]
        summary = summary[summary["score"] == shown]
        headings = [f"{entry.axis.symbol} {x:g}" for x in entry.axis.values]
        key = [f"{SCORES[shown].heading}, mean ± standard deviation."]
    if summary["paper_mean"].count():
        key.append("The paper's mean is in brackets.")
    if entry.tested:
        key.append(f"A star marks a difference from {entry.tested.label} at p < {LEVEL}.")
    parts: dict[bool, list[list[ResultCell]]] = {False: [], True: []}
    for arm in entry.arms:
        cells = map(_cell, summary[summary["arm"] == arm.label].itertuples())
        parts[arm.ours].append([ResultCell(arm.label), ResultCell(outcome.modes(arm)), *cells])
    return ResultTable(["Method", "Modes", *headings], parts[False], parts[True], " ".join(key))


def _cell(row: Any) -> ResultCell:
    mean, std, paper = (
        "" if math.isnan(v) else SCORES[row.score].write(v) for v in (row.mean, row.std, row.paper_mean)
    )
    return ResultCell((" ± ".join(filter(None, (mean, std))) or "–") + "*" * (row.p < LEVEL), paper)


def reading(outcome: Outcome) -> str:
    """How to read an entry's figure, if it has one."""
    axis = outcome.entry.axis
    if axis is None:
        return ""
    return (
        f"{axis.symbol} is the {axis.label}. Bars are one standard deviation, and dashed lines are not from the paper."
    )
