"""Paper: each claim beside what we measured, from the shipped results."""

import pandas as pd
import streamlit as st

from sdhc.plots.paper import against_published, figure
from sdhc.reports import reproduction, results
from sdhc.reproduction import IMAGES
from sdhc.reproduction.outcome import Outcome
from sdhc.reproduction.reproducing import Reproduction, shipped
from sdhc.reproduction.verdicts import RULE, Finding, Verdict, findings
from sdhc_ui.controls import links
from sdhc_ui.panels import exports

OVERVIEW = "overview"


@st.cache_resource(show_spinner=False)
def shipped_results() -> Reproduction:
    return shipped()


def badge(verdict: Verdict, label: str) -> str:
    return f":{results.COLOURS[verdict]}-badge[{label}]"


def cell_markdown(cell: results.ResultCell) -> str:
    measured = cell.here.replace("*", r"\*").replace(" ± ", "\u00a0±\u00a0")
    return f"{measured} :gray[({cell.paper})]" if cell.paper else measured


def claim_row(finding: Finding, prefix: str = "") -> dict[str, str]:
    return {
        "Verdict": badge(finding.verdict, finding.verdict),
        "Claim": f"{prefix}{finding.claim}",
        "In the paper": f":gray[{finding.paper}]",
        "Measured here": finding.here,
    }


def show_table(table: pd.DataFrame) -> None:
    st.table(table, border="horizontal", hide_index=True)


def show_outcome(outcome: Outcome) -> None:
    entry = outcome.entry
    st.subheader(outcome.title, anchor=False)
    st.caption(outcome.caption)
    chart = figure(outcome)
    if chart is not None:
        exports.chart(entry.slug, chart, f"{results.figure_key(outcome)} {entry.note}".strip())
    if entry.axis is None:
        table = results.table(outcome)
        rows = table.as_text(cell_markdown, f":gray[*{results.ADDED}*]")
        show_table(pd.DataFrame(rows, columns=table.headings))
        st.caption(f"{table.key} {entry.note}" if chart is None else table.key)
    if entry.claims:
        show_table(pd.DataFrame([claim_row(finding) for finding in findings(outcome)]))
    exports.menu(entry.slug, [] if chart is None else [chart], outcome.summary, outcome.command)


def show_headline_chart(report: Reproduction) -> None:
    outcomes = [
        outcome for outcome in report.outcomes if outcome.entry.name == "table-1" and outcome.entry.data in IMAGES
    ]
    if outcomes:
        caption = "Table 1: accuracy when the correlation is reversed (test 3). Bars are one standard deviation."
        exports.chart("table-1", against_published(outcomes), f"{caption} {outcomes[0].entry.note}")


def show_overview(report: Reproduction) -> None:
    show_headline_chart(report)
    for heading, counts in reproduction.tallies(report).items():
        badges = [badge(verdict, f"{verdict}: {count}") for verdict, count in counts.items()]
        st.markdown(" ".join([f"**{heading}**", *badges]))
    st.caption(f"{reproduction.schedule_caveat(report)} {RULE}")
    for heading, outcomes in report.sections().items():
        rows = [
            claim_row(finding, prefix=f":gray[{outcome.title}.] ")
            for outcome in outcomes
            for finding in findings(outcome)
        ]
        if rows:
            st.subheader(heading, anchor=False)
            show_table(pd.DataFrame(rows))
    if report.missing:
        st.caption(f"Not measured: {reproduction.describe_missing(report)}.")


def show_page() -> None:
    st.title("Paper")
    st.write(
        "Each claim of the paper beside what we measured. The paper's rows use its own mode discovery, and anything we "
        "added is set apart. Accuracies are in percent."
    )
    report = shipped_results()
    headings = {outcome.entry.name: outcome.entry.heading for outcome in report.outcomes}
    with st.sidebar:
        entry = links.choice(st.radio, "entry", "Show", {OVERVIEW: "Every claim", **headings}, OVERVIEW)
        st.download_button("Whole report (HTML)", lambda: reproduction.html(report), "report.html", on_click="ignore")
    if entry == OVERVIEW:
        show_overview(report)
        return
    st.header(headings[entry], anchor=False)
    for outcome in report.sections()[headings[entry]]:
        show_outcome(outcome)


show_page()
