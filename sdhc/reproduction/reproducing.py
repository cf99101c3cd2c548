"""`reproduce`: run the entries for the data sets at hand."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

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
from sdhc.reproduction.outcome import FROM_FILES, Outcome, recipes, tabulate
from sdhc.reproduction.verdicts import findings
from sdhc.studies.scoring import Record, score_runs
from sdhc.studies.sweeping import request

Names = str | Iterable[str] | None
Plan = list[tuple[Condition, float | None, RunConfig]]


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
        keys = [(one.entry.name, one.entry.data, one.entry.part, one.schedule, one.setting) for one in self.outcomes]
        named = ["entry", "data", "part", "schedule", "setting"]
        return pd.concat(frames, keys=keys, names=named).reset_index(named).reset_index(drop=True)

    def __repr__(self) -> str:
        return "\n".join(
            f"{one.verdict:8}{outcome.entry.slug}: {one.claim}"
            for outcome in self.outcomes
            for one in findings(outcome)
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
    where = Resources(**resources)
    entries = choose(names, data)
    sources = sources or {}
    if unused := [name for name in sources if DATASETS[name] and name not in {entry.data for entry in entries}]:
        raise InputError(f"None of the chosen entries is on {unused[0]}. Leave its source out.")
    lacking = {name for name in {*sources, *(one.data for one in entries)} if DATASETS[name].needs_source} - {*sources}
    ready = [entry for entry in entries if entry.data not in lacking]
    if not ready or (lacking and data):
        raise InputError(f"{min(lacking)} needs a source. Give --source {min(lacking)}=FOLDER, or =download.")
    plans = [_plan(entry, sources.get(entry.data), seeds, schedule) for entry in ready]
    tasks = (
        (config, _measures(entry, first=config.seed == plan[0][2].seed))
        for entry, plan in zip(ready, plans, strict=True)
        for *_, config in plan
    )
    records = score_runs(tasks, where, on_progress)
    outcomes = [_outcome(entry, plan, records) for entry, plan in zip(ready, plans, strict=True)]
    return Reproduction(outcomes, [entry for entry in entries if entry.data in lacking])


def shipped(names: Names = None, data: Names = None) -> Reproduction:
    """The results that come with the product. Nothing is trained."""
    loaded = [(entry, Outcome.load(entry)) for entry in choose(names, data)]
    return Reproduction([one for _, one in loaded if one], [entry for entry, one in loaded if not one])


def choose(names: Names = None, data: Names = None) -> list[Entry]:
    """Entries in the paper's order: tables, figures, and then our own."""
    chosen = sorted(ENTRIES, key=_place)
    for noun, attribute, given in (("table or figure", "name", names), ("data set in these entries", "data", data)):
        known = list(dict.fromkeys(getattr(entry, attribute) for entry in chosen))
        wanted = [one.strip().lower() for one in (given.split(",") if isinstance(given, str) else given or known)]
        if unknown := [one for one in wanted if one not in known]:
            raise InputError(f"There is no {noun} called {unknown[0]!r}. Choose from {', '.join(known)}.")
        chosen = [entry for entry in chosen if getattr(entry, attribute) in wanted]
    return chosen


def _place(entry: Entry) -> tuple[int, int]:
    kind, _, number = entry.name.partition("-")
    return ({"table": 0, "figure": 1}[kind], int(number)) if number.isdigit() else (2, 0)


def _measures(entry: Entry, first: bool) -> list[Measure]:
    shown = {*entry.kept, entry.picture} if first else set(entry.kept)
    return [measure for name, measure in MEASURES.items() if name in shown]


def _plan(entry: Entry, source: str | Path | None, seeds: Any, schedule: Schedule) -> Plan:
    shared = {"source": source, "schedule": schedule, "seeds": range(entry.seeds) if seeds is None else seeds}
    return [(arm, x, config) for arm, x, one in entry.grid() for config in request(**one, **shared).configs()]


def _outcome(entry: Entry, plan: Plan, records: dict[str, Record]) -> Outcome:
    first = plan[0][2]
    rows: list[dict[Any, Any]] = [
        {"arm": arm.label, "x": x, **config.columns(), **records[config.key]}
        | (dict.fromkeys(entry.scores, records[config.key].get(arm.reads)) if arm.reads else {})
        for arm, x, config in plan
    ]
    pictures = {row["arm"]: row[entry.picture] for row in rows if row["seed"] == first.seed and entry.picture in row}
    runs = tabulate(entry, pd.DataFrame(rows))
    return Outcome(entry, first.schedule, _setting(entry, first.data), recipes(entry, first.schedule), runs, pictures)


def _setting(entry: Entry, data: DataConfig) -> str:
    """The data in words, with a digest of its files in place of their path."""
    correlation = DATASETS[data.name].correlation
    varied = entry.axis and entry.axis.setting
    offline = "the offline sample" if data.fingerprint else "generated data"
    facts = [f"{FROM_FILES} (digest {data.fingerprint[:8]})" if data.source else offline]
    if data.sigma is not None and varied != "sigma":
        facts.append(f"σ {data.sigma:g}")
    if correlation and data.table and varied != "cor_h":
        facts.append(f"cor_h {correlation.hidden(data.table):.2f}")
        if (attribute := correlation.attribute(data.table)) >= 0.005:
            facts.append(f"attribute correlation {attribute:.2f}")
    return ", ".join([*facts, *(f"{name} {value}" for name, value in data.options.items())])
