"""What `sdhc reproduce` writes: one HTML report, CSV, LaTeX and Markdown."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from sdhc.data import DATASETS
from sdhc.paths import write_atomically
from sdhc.plots.paper import figure
from sdhc.reports import results
from sdhc.reports.page import render
from sdhc.reports.results import ADDED, ResultCell, table
from sdhc.reports.sheets import to_csv
from sdhc.reproduction.outcome import Outcome
from sdhc.reproduction.reproducing import Reproduction
from sdhc.reproduction.verdicts import RULE, VERDICTS, Verdict, findings

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": "$<$", ">": "$>$"}
    | {"±": r"$\pm$", "σ": r"$\sigma$", "β": r"$\beta$", "τ": r"$\tau$", "–": "--", "*": "$^*$"}
)


def tallies(reproduction: Reproduction) -> dict[str, dict[Verdict, int]]:
    """How many of the paper's claims, and of ours, have each verdict."""
    counts = Counter((one.ours, one.verdict) for outcome in reproduction.outcomes for one in findings(outcome))
    whose = {False: "The paper's claims", True: "Our own claims"}
    return {whose[ours]: {verdict: counts[ours, verdict] for verdict in VERDICTS} for ours, _ in sorted(counts)}


def counted(reproduction: Reproduction) -> str:
    form = "{}: {Holds} hold, {Unclear} unclear, {Fails} fail."
    return " ".join(form.format(whose, **counts) for whose, counts in tallies(reproduction).items())


def schedules(reproduction: Reproduction) -> str:
    """The caveat that every verdict on the quick schedule carries."""
    if all(outcome.schedule == "paper" for outcome in reproduction.outcomes):
        return ""
    return (
        "The quick schedule trains for far fewer steps than the paper's, so a verdict under it speaks of this "
        "implementation at that length, and does not refute the paper's own runs."
    )


def lacking(reproduction: Reproduction) -> str:
    """The entries that have no results, by data set."""
    names: dict[str, dict[str, None]] = {}
    for entry in reproduction.missing:
        names.setdefault(DATASETS[entry.data].label, {})[entry.name] = None
    return "; ".join(f"{data} ({', '.join(entries)})" for data, entries in names.items())


def html(reproduction: Reproduction) -> str:
    return render(
        "reproduction.html",
        title="The SD-HC paper, claim by claim",
        sections=reproduction.sections(),
        tallies=tallies(reproduction),
        lacking=lacking(reproduction),
        rule=f"{schedules(reproduction)} {RULE}",
        findings=findings,
        figure=figure,
        results=results,
    )


def _bracketed(cell: ResultCell) -> str:
    return f"{cell.here} ({cell.paper})" if cell.paper else cell.here


def latex(outcome: Outcome) -> str:
    """One table float. It needs the packages booktabs and graphicx."""
    laid = table(outcome)

    def lines(rows: list[list[ResultCell]]) -> list[str]:
        return [" & ".join(_bracketed(cell).translate(_LATEX) for cell in row) + r" \\" for row in rows]

    caption = f"{outcome.entry.heading}, {outcome.title}. {outcome.caption} {laid.key}".translate(_LATEX)
    divider = [r"\midrule", rf"\multicolumn{{{len(laid.headings)}}}{{l}}{{\emph{{{ADDED}}}}} \\"] if laid.added else []
    return "\n".join(
        [
            r"\begin{table}\centering",
            rf"\caption{{{caption}}}\label{{tab:{outcome.entry.slug}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{'l' * len(laid.headings)}}}\toprule",
            *lines([list(map(ResultCell, laid.headings))]),
            r"\midrule",
            *lines(laid.rows),
            *divider,
            *lines(laid.added),
            r"\bottomrule\end{tabular}}",
            "\\end{table}\n",
        ]
    )


def markdown(reproduction: Reproduction) -> str:
    def grid(headings: list[str], rows: list[list[str]]) -> str:
        return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))

    parts = [RULE, counted(reproduction)]
    for heading, outcomes in reproduction.sections().items():
        parts += [f"### {heading}", *dict.fromkeys(filter(None, (one.entry.note for one in outcomes)))]
        for outcome in outcomes:
            laid = table(outcome)
            rows = laid.written(lambda cell: _bracketed(cell).replace("*", r"\*"), f"*{ADDED}*")
            parts += [f"**{outcome.title}.** {outcome.caption} {laid.key}", grid(laid.headings, rows)]
            if found := [[one.claim, one.verdict, one.here] for one in findings(outcome)]:
                parts.append(grid(["Claim", "Verdict", "Measured"], found))
    if reproduction.missing:
        parts.append(f"Not measured: {lacking(reproduction)}.")
    return "\n\n".join(parts) + "\n"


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
    for name, make in FILES.items():
        write_atomically(Path(folder) / name, make(reproduction))
    return Path(folder) / REPORT
