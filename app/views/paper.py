"""Paper: each claim beside what we measured, from the shipped results."""

import pandas as pd
import streamlit as st

from sdhc.plots.paper import against_print, figure
from sdhc.reports import reproduction, results
from sdhc.reproduction import IMAGES
from sdhc.reproduction.outcome import Outcome
from sdhc.reproduction.reproducing import Reproduction, shipped
from sdhc.reproduction.verdicts import RULE, Finding, findings
from sdhc_ui.controls import links
from sdhc_ui.panels import exports

OVERVIEW = "overview"


@st.cache_resource(show_spinner=False)
def measured() -> Reproduction:
    return shipped()


def badge(finding: Finding) -> str:
    return f":{results.COLOURS[finding.verdict]}-badge[{finding.verdict}]"


def cell(one: results.ResultCell) -> str:
    here = one.here.replace("*", r"\*").replace(" ± ", "\u00a0±\u00a0")
    return f"{here} :gray[({one.paper})]" if one.paper else here


def claims(found: list[tuple[str, Finding]]) -> None:
    rows = [(badge(one), f"{where}{one.claim}", f":gray[{one.paper}]", one.here) for where, one in found]
    st.table(
        pd.DataFrame(rows, columns=["Verdict", "Claim", "In the paper", "Measured here"]),
        border="horizontal",
        hide_index=True,
    )


def show(outcome: Outcome) -> None:
    entry = outcome.entry
    drawn = figure(outcome)
    st.subheader(outcome.title, anchor=False)
    st.caption(outcome.caption)
    if drawn is not None:
        exports.chart(entry.slug, drawn, f"{results.reading(outcome)} {entry.note}".strip())
    if entry.axis is None:
        table = results.table(outcome)
        rows = table.written(cell, f":gray[*{results.ADDED}*]")
        st.table(pd.DataFrame(rows, columns=table.headings), border="horizontal", hide_index=True)
        st.caption(f"{table.key} {entry.note * (drawn is None)}")
    if entry.claims:
        claims([("", one) for one in findings(outcome)])
    exports.menu(entry.slug, drawn, outcome.summary, outcome.command)


def overview(everything: Reproduction) -> None:
    if headline := [one for one in everything.outcomes if one.entry.name == "table-1" and one.entry.data in IMAGES]:
        caption = "Table 1: accuracy when the correlation is reversed (test 3). Bars are one standard deviation."
        exports.chart("table-1", against_print(headline), f"{caption} {headline[0].entry.note}")
    for whose, counts in reproduction.tallies(everything).items():
        badges = (f":{results.COLOURS[verdict]}-badge[{verdict}: {count}]" for verdict, count in counts.items())
        st.markdown(" ".join([f"**{whose}**", *badges]))
    st.caption(f"{reproduction.schedules(everything)} {RULE}")
    for heading, outcomes in everything.sections().items():
        if found := [(f":gray[{outcome.title}.] ", one) for outcome in outcomes for one in findings(outcome)]:
            st.subheader(heading, anchor=False)
            claims(found)
    if everything.missing:
        st.caption(f"Not measured: {reproduction.lacking(everything)}.")


st.title("Paper")
st.write(
    "Each claim of the paper beside what we measured. The paper's rows use its own mode discovery, and anything we "
    "added is set apart. Accuracies are in percent."
)
everything = measured()
headings = {outcome.entry.name: outcome.entry.heading for outcome in everything.outcomes}
with st.sidebar:
    chosen = links.choice(st.radio, "entry", "Show", {OVERVIEW: "Every claim", **headings}, OVERVIEW)
    st.download_button("Whole report (HTML)", lambda: reproduction.html(everything), "report.html", on_click="ignore")
if chosen == OVERVIEW:
    overview(everything)
else:
    st.header(headings[chosen], anchor=False)
    for outcome in everything.sections()[headings[chosen]]:
        show(outcome)
