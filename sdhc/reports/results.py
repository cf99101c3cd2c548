"""An outcome's table as text, laid out once for the report, the app, LaTeX and Markdown."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from sdhc.evaluation.significance import LEVEL
from sdhc.reproduction.entry import Condition
from sdhc.reproduction.outcome import CONDITION, Outcome
from sdhc.reproduction.score_formats import FORMATS
from sdhc.reproduction.verdicts import Verdict

ADDED = "Not from the paper"
COLOURS: dict[Verdict, str] = {"Holds": "green", "Unclear": "orange", "Fails": "red"}


class ResultCell(NamedTuple):
    here: str
    """What was measured, or a row's label."""
    paper: str = ""
    """The paper's mean, where it prints one."""


class ResultTable(NamedTuple):
    headings: list[str]
    rows: list[list[ResultCell]]
    """The paper's conditions."""
    added: list[list[ResultCell]]
    """Our own conditions."""
    key: str
    """How to read a cell."""

    def as_text(self, write: Callable[[ResultCell], str], divider: str) -> list[list[str]]:
        """Every row as text, with a line that sets ours apart."""
        lines = [[write(cell) for cell in row] for row in self.rows]
        if self.added:
            blanks = [""] * (len(self.headings) - 1)
            lines.append([divider, *blanks])
            lines += [[write(cell) for cell in row] for row in self.added]
        return lines


def table(outcome: Outcome) -> ResultTable:
    """A column for each score or, for a figure, for each value of its axis."""
    entry = outcome.entry
    summary = outcome.summary
    if entry.axis:
        score = "test3" if "test3" in entry.scores else entry.scores[0]
        summary = summary[summary["score"] == score]
        headings = [f"{entry.axis.symbol} {x:g}" for x in entry.axis.values]
        key = f"{FORMATS[score].heading}, mean ± standard deviation."
    else:
        headings = [FORMATS[score].heading for score in entry.scores]
        key = "Mean ± standard deviation."
    if summary["paper_mean"].notna().any():
        key += " The paper's mean is in brackets."
    if entry.reference:
        key += f" A star marks a difference from {entry.reference.label} at p < {LEVEL}."

    def row_of(condition: Condition) -> list[ResultCell]:
        scores = summary[summary[CONDITION] == condition.label].itertuples()
        return [ResultCell(condition.label), ResultCell(outcome.mode_source(condition)), *map(_score_cell, scores)]

    return ResultTable(
        headings=["Method", "Modes", *headings],
        rows=[row_of(condition) for condition in entry.conditions if not condition.ours],
        added=[row_of(condition) for condition in entry.conditions if condition.ours],
        key=key,
    )


def _score_cell(row: Any) -> ResultCell:
    """From one row of an outcome's summary."""
    score = FORMATS[row.score]
    measured = "–" if math.isnan(row.mean) else score.format(row.mean)
    if not math.isnan(row.std):
        measured += f" ± {score.format(row.std)}"
    if row.p < LEVEL:
        measured += "*"
    paper = "" if math.isnan(row.paper_mean) else score.format(row.paper_mean)
    return ResultCell(measured, paper)


def figure_key(outcome: Outcome) -> str:
    """How to read an entry's figure, if it has one."""
    axis = outcome.entry.axis
    if axis is None:
        return ""
    return (
        f"{axis.symbol} is the {axis.label}. Bars are one standard deviation, and dashed lines are not from the paper."
    )
