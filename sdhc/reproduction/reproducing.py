"""`reproduce`: run the entries for the data sets at hand."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from sdhc.config import DataConfig, RunConfig, Schedule
from sdhc.data import DATASETS
from sdhc.errors import InputError
from sdhc.execution.executor import Resources
from sdhc.execution.tasks import Measure
from sdhc.progress import OnProgress
from sdhc.reproduction import ENTRIES
from sdhc.reproduction.entry import Condition, Entry
from sdhc.reproduction.measures import MEASURES
from sdhc.reproduction.outcome import CONDITION, FROM_FILES, Outcome, recipe_digest, tabulate
from sdhc.reproduction.verdicts import findings
from sdhc.studies.scoring import Record, score_runs
from sdhc.studies.sweeping import request

Names = str | Iterable[str] | None
KINDS_IN_ORDER = ("table", "figure")
MIN_SHOWN_CORRELATION = 0.005
"""Less would be written as 0.00."""


class PlannedRun(NamedTuple):
    condition: Condition
    x: float | None
    config: RunConfig


@dataclass
class Reproduction:
    outcomes: list[Outcome]
    missing: list[Entry] = field(default_factory=list)
    """Entries whose data was not at hand."""

    def sections(self) -> dict[str, list[Outcome]]:
        """The outcomes under each table's or figure's heading."""
        sections: dict[str, list[Outcome]] = {}
        for outcome in self.outcomes:
            sections.setdefault(outcome.entry.heading, []).append(outcome)
        return sections

    def to_pandas(self) -> pd.DataFrame:
        """One row for each number of each table and figure, beside the paper's."""
        return self._stacked(outcome.summary for outcome in self.outcomes)

    def runs(self) -> pd.DataFrame:
        return self._stacked(outcome.runs for outcome in self.outcomes)

    def claims(self) -> pd.DataFrame:
        return self._stacked(pd.DataFrame(list(findings(outcome))) for outcome in self.outcomes)

    def _stacked(self, frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
        """Join one frame for each outcome, with leading columns that say whose each row is."""
        columns = ["entry", "data", "part", "schedule", "setting"]
        keys = [
            (outcome.entry.name, outcome.entry.data, outcome.entry.part, outcome.schedule, outcome.setting)
            for outcome in self.outcomes
        ]
        return pd.concat(frames, keys=keys, names=columns).reset_index(columns).reset_index(drop=True)

    def __repr__(self) -> str:
        return "\n".join(
            f"{finding.verdict:8}{outcome.entry.slug}: {finding.claim}"
            for outcome in self.outcomes
            for finding in findings(outcome)
        )


def reproduce(
    names: Names = None,
    *,
    data: Names = None,
    sources: Mapping[str, str | Path] | None = None,
    seeds: Names | Sequence[int] = None,
    schedule: Schedule = "quick",
    on_progress: OnProgress | None = None,
    **resources: Any,
) -> Reproduction:
    """Run some of the paper's tables and figures, by default all. Runs that several share are trained once.

    Args:
        names: Such as "table-1" or ["figure-5", "ours"].
        data: Only these data sets. By default, all that have a source or need none.
        sources: For each data set, a folder of its official files or the word "download".
        seeds: In place of each entry's own.
        schedule: "quick" or "paper".
        on_progress: Called as batches of runs finish.
        resources: Any field of `Resources`, such as `workers` or `scheduler`.
    """
    hardware = Resources(**resources)
    entries = choose(names, data)
    sources = sources or {}
    _check_sources_are_used(sources, entries)

    without_source = {entry.data for entry in entries if DATASETS[entry.data].needs_source} - set(sources)
    ready = [entry for entry in entries if entry.data not in without_source]
    missing = [entry for entry in entries if entry.data in without_source]
    if missing and (data or not ready):
        name = min(without_source)
        raise InputError(f"{name} needs a source. Give --source {name}=FOLDER, or =download.")

    plans = [(entry, _plan(entry, sources.get(entry.data), seeds, schedule)) for entry in ready]
    wanted = [task for entry, plan in plans for task in _with_measures(entry, plan)]
    records = score_runs(wanted, hardware, on_progress)
    return Reproduction([_outcome(entry, plan, records) for entry, plan in plans], missing)


def shipped(names: Names = None, data: Names = None) -> Reproduction:
    """The results that come with the product. Nothing is trained."""
    reproduction = Reproduction(outcomes=[])
    for entry in choose(names, data):
        outcome = Outcome.load(entry)
        if outcome is None:
            reproduction.missing.append(entry)
        else:
            reproduction.outcomes.append(outcome)
    return reproduction


def choose(names: Names = None, data: Names = None) -> list[Entry]:
    """Entries in the paper's order: tables, figures, and then our own."""
    entries = sorted(ENTRIES, key=_paper_order)
    chosen_names = _parse_choice(names, [entry.name for entry in entries], "table or figure")
    entries = [entry for entry in entries if entry.name in chosen_names]
    chosen_data = _parse_choice(data, [entry.data for entry in entries], "data set in these entries")
    return [entry for entry in entries if entry.data in chosen_data]


def _parse_choice(given: Names, known: list[str], noun: str) -> list[str]:
    """The names in a list or in comma-separated text, each checked. Giving none chooses all."""
    if isinstance(given, str):
        given = given.split(",")
    chosen = [name.strip().lower() for name in given or known]
    for name in chosen:
        if name not in known:
            raise InputError(f"There is no {noun} called {name!r}. Choose from {', '.join(dict.fromkeys(known))}.")
    return chosen


def _paper_order(entry: Entry) -> tuple[int, int]:
    kind, _, number = entry.name.partition("-")
    if not number.isdigit():
        return len(KINDS_IN_ORDER), 0
    return KINDS_IN_ORDER.index(kind), int(number)


def _check_sources_are_used(sources: Iterable[str], entries: list[Entry]) -> None:
    used = {entry.data for entry in entries}
    for name in sources:
        DATASETS.check(name)
        if name not in used:
            raise InputError(f"None of the chosen entries is on {name}. Leave its source out.")


def _plan(entry: Entry, source: str | Path | None, seeds: Any, schedule: Schedule) -> list[PlannedRun]:
    if seeds is None:
        seeds = range(entry.seeds)
    return [
        PlannedRun(experiment.condition, experiment.x, config)
        for experiment in entry.grid()
        for config in request(**experiment.settings, source=source, schedule=schedule, seeds=seeds).configs()
    ]


def _with_measures(entry: Entry, plan: list[PlannedRun]) -> Iterator[tuple[RunConfig, list[Measure]]]:
    """Each run's config, with the measures to take from it. Only the first seed's runs give a picture."""
    for_scores = [MEASURES[score] for score in entry.needed_scores if score in MEASURES]
    for_picture = [MEASURES[entry.picture]] if entry.picture else []
    first_seed = plan[0].config.seed
    for run in plan:
        measures = for_scores + for_picture if run.config.seed == first_seed else for_scores
        yield run.config, measures


def _outcome(entry: Entry, plan: list[PlannedRun], records: dict[str, Record]) -> Outcome:
    first = plan[0].config
    rows = []
    pictures = {}
    for condition, x, config in plan:
        record = records[config.key]
        row = {CONDITION: condition.label, "x": x, **config.columns(), **record}
        if condition.substitute_score:
            row |= dict.fromkeys(entry.scores, record.get(condition.substitute_score))
        rows.append(row)
        if config.seed == first.seed and entry.picture in record:
            pictures[condition.label] = record[entry.picture]
    return Outcome(
        entry=entry,
        schedule=first.schedule,
        setting=_describe_data(entry, first.data),
        recipe_digest=recipe_digest(entry, first.schedule),
        runs=tabulate(entry, pd.DataFrame(rows)),
        pictures=pictures,
    )


def _describe_data(entry: Entry, data: DataConfig) -> str:
    """The data in words, with a digest of its files in place of their path. What the entry varies is left out."""
    if data.source:
        facts = [f"{FROM_FILES} (digest {data.fingerprint[:8]})"]
    elif data.fingerprint:
        facts = ["the offline sample"]
    else:
        facts = ["generated data"]

    varied = entry.axis.setting if entry.axis else None
    if data.sigma is not None and varied != "sigma":
        facts.append(f"σ {data.sigma:g}")
    correlation = DATASETS[data.name].correlation
    if correlation and data.table and varied != "cor_h":
        facts.append(f"cor_h {correlation.hidden(data.table):.2f}")
        attribute_correlation = correlation.attribute(data.table)
        if attribute_correlation >= MIN_SHOWN_CORRELATION:
            facts.append(f"attribute correlation {attribute_correlation:.2f}")
    facts += [f"{name} {value}" for name, value in data.options.items()]
    return ", ".join(facts)
