"""What `sdhc reproduce` writes: one HTML report, CSV, LaTeX and Markdown."""

from collections.abc import Callable, Iterable
from pathlib import Path

from sdhc.data import DATASETS
from sdhc.paths import write_atomically
from sdhc.plots.paper import figure
from sdhc.reports import results
from sdhc.reports.page import render
from sdhc.reports.results import ADDED, ResultCell
from sdhc.reports.sheets import to_csv
from sdhc.reproduction.outcome import Outcome
from sdhc.reproduction.reproducing import Reproduction
from sdhc.reproduction.verdicts import RULE, VERDICTS, Verdict, findings

_LATEX_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": "$<$", ">": "$>$"}
    | {"±": r"$\pm$", "σ": r"$\sigma$", "β": r"$\beta$", "τ": r"$\tau$", "–": "--", "*": "$^*$"}
)


def tallies(reproduction: Reproduction) -> dict[str, dict[Verdict, int]]:
    """How many of the paper's claims, and of ours, have each verdict."""
    counts: dict[str, dict[Verdict, int]] = {}
    every_finding = [finding for outcome in reproduction.outcomes for finding in findings(outcome)]
    for heading, ours in (("The paper's claims", False), ("Our own claims", True)):
        verdicts = [finding.verdict for finding in every_finding if finding.ours == ours]
        if verdicts:
            counts[heading] = {verdict: verdicts.count(verdict) for verdict in VERDICTS}
    return counts


def describe_tallies(reproduction: Reproduction) -> str:
    return " ".join(
        f"{heading}: {counts['Holds']} hold, {counts['Unclear']} unclear, {counts['Fails']} fail."
        for heading, counts in tallies(reproduction).items()
    )


def schedule_caveat(reproduction: Reproduction) -> str:
    """The caveat that every verdict on the quick schedule carries."""
    if all(outcome.schedule == "paper" for outcome in reproduction.outcomes):
        return ""
    return (
        "The quick schedule trains for far fewer steps than the paper's, so a verdict under it speaks of this "
        "implementation at that length, and does not refute the paper's own runs."
    )


def describe_missing(reproduction: Reproduction) -> str:
    """The entries that have no results, by data set."""
    names_by_data: dict[str, list[str]] = {}
    for entry in reproduction.missing:
        names = names_by_data.setdefault(DATASETS[entry.data].label, [])
        if entry.name not in names:
            names.append(entry.name)
    return "; ".join(f"{data} ({', '.join(names)})" for data, names in names_by_data.items())


def html(reproduction: Reproduction) -> str:
    return render(
        "reproduction.html",
        title="The SD-HC paper, claim by claim",
        sections=reproduction.sections(),
        tallies=tallies(reproduction),
        lacking=describe_missing(reproduction),
        rule=f"{schedule_caveat(reproduction)} {RULE}",
        findings=findings,
        figure=figure,
        results=results,
    )


def _cell_text(cell: ResultCell) -> str:
    return f"{cell.here} ({cell.paper})" if cell.paper else cell.here


def _latex_row(cells: Iterable[ResultCell]) -> str:
    return " & ".join(_cell_text(cell).translate(_LATEX_ESCAPES) for cell in cells) + r" \\"


def latex(outcome: Outcome) -> str:
    """One table float. It needs the packages booktabs and graphicx."""
    table = results.table(outcome)
    width = len(table.headings)
    caption = f"{outcome.entry.heading}, {outcome.title}. {outcome.caption} {table.key}".translate(_LATEX_ESCAPES)
    lines = [
        r"\begin{table}\centering",
        rf"\caption{{{caption}}}\label{{tab:{outcome.entry.slug}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{'l' * width}}}\toprule",
        _latex_row(map(ResultCell, table.headings)),
        r"\midrule",
        *map(_latex_row, table.rows),
    ]
    if table.added:
        lines += [r"\midrule", rf"\multicolumn{{{width}}}{{l}}{{\emph{{{ADDED}}}}} \\"]
        lines += map(_latex_row, table.added)
    lines += [r"\bottomrule\end{tabular}}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def markdown(reproduction: Reproduction) -> str:
    blocks = [RULE, describe_tallies(reproduction)]
    for heading, outcomes in reproduction.sections().items():
        blocks.append(f"### {heading}")
        notes = [outcome.entry.note for outcome in outcomes if outcome.entry.note]
        blocks += dict.fromkeys(notes)  # A section's entries often share one note.
        for outcome in outcomes:
            blocks += _markdown_blocks(outcome)
    if reproduction.missing:
        blocks.append(f"Not measured: {describe_missing(reproduction)}.")
    return "\n\n".join(blocks) + "\n"


def _markdown_blocks(outcome: Outcome) -> list[str]:
    """An outcome's caption, its scores and its claims."""
    table = results.table(outcome)
    rows = table.as_text(lambda cell: _cell_text(cell).replace("*", r"\*"), divider=f"*{ADDED}*")
    blocks = [f"**{outcome.title}.** {outcome.caption} {table.key}", _markdown_table(table.headings, rows)]
    claims = [[finding.claim, finding.verdict, finding.here] for finding in findings(outcome)]
    if claims:
        blocks.append(_markdown_table(["Claim", "Verdict", "Measured"], claims))
    return blocks


def _markdown_table(headings: list[str], rows: list[list[str]]) -> str:
    rule = ["---"] * len(headings)
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, rule, *rows))


def _all_latex(reproduction: Reproduction) -> str:
    return "\n".join(["% Needs \\usepackage{booktabs,graphicx}.\n", *map(latex, reproduction.outcomes)])


REPORT = "report.html"
FILES: dict[str, Callable[[Reproduction], bytes]] = {
    "tables.csv": lambda reproduction: to_csv(reproduction.to_pandas()),
    "runs.csv": lambda reproduction: to_csv(reproduction.runs()),
    "claims.csv": lambda reproduction: to_csv(reproduction.claims()),
    "tables.tex": lambda reproduction: _all_latex(reproduction).encode(),
    REPORT: lambda reproduction: html(reproduction).encode(),
}


def write(reproduction: Reproduction, folder: Path) -> Path:
    """Write every file into a folder, and return the report's path."""
    for name, to_bytes in FILES.items():
        write_atomically(Path(folder) / name, to_bytes(reproduction))
    return Path(folder) / REPORT
