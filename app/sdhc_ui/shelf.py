"""The runs that this person can see. The host's are files; a visitor's live and die with their session."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from sdhc.data import DATASETS
from sdhc.errors import InputError, memory_explained
from sdhc.methods import METHODS
from sdhc.runs import checkpoint, store
from sdhc.runs.run import Run
from sdhc_ui import guard, text

SCORES = {"test1": "Test 1", "test3": "Test 3", "accuracy": "Accuracy"}
VISITOR_BYTES = guard.VISITOR_UPLOAD_MB * 2**20


@dataclass(frozen=True)
class Entry:
    place: str
    facts: dict[str, Any]
    """Its row in the list; with its `order` among shipped runs, or a `fault` if it cannot be opened."""
    content: Callable[[], bytes]
    delete: Callable[[], object] | None


def _own() -> dict[str, bytes]:
    return st.session_state.setdefault("own runs", {})


def keep(run: Run) -> str:
    """Save a run, and give its name on the shelf."""
    if guard.is_host():
        return store.saved().keep(run).stem
    content = checkpoint.to_bytes(run)
    name = store.name_of(content)
    if sum(map(len, (_own() | {name: content}).values())) > VISITOR_BYTES:
        raise InputError(f"A visitor keeps at most {guard.VISITOR_UPLOAD_MB} MB of runs. Download and delete some.")
    _own()[name] = content
    return name


def save_button(runs: Sequence[Run]) -> None:
    """It saves before the page runs, as the user's next move may cut the page short."""

    def save() -> None:
        try:
            with memory_explained():
                kept = [keep(run) for run in runs if run.weights]
        except InputError as error:
            st.toast(text.plain(error), icon=":material/error:", duration="infinite")
        else:
            st.toast(f"Saved {len(kept)} run{'s' * (len(kept) != 1)} to Models.")

    st.button("Save to Models", icon=":material/bookmark_add:", disabled=not runs, on_click=save)


def entries() -> dict[str, Entry]:
    """By name, the newest first, and then the shipped ones."""
    if guard.is_host():
        files = sorted(store.saved().files(), key=lambda path: -path.stat().st_mtime)
        own = {path.stem: _file("Saved", path, partial(path.unlink, missing_ok=True)) for path in files}
    else:
        own = {
            name: Entry(
                "This visit",
                _facts(partial(checkpoint.from_bytes, content)),
                partial(bytes, content),
                partial(_own().pop, name),
            )
            for name, content in reversed(_own().items())
        }
    shipped = {path.stem: _file("Shipped", path, None) for path in store.shipped().files()}
    return own | dict(sorted(shipped.items(), key=lambda item: item[1].facts.get("order", ())))


def _file(place: str, path: Path, delete: Callable[[], None] | None) -> Entry:
    return Entry(place, _file_facts(str(path), path.stat().st_mtime_ns), path.read_bytes, delete)


@st.cache_data(max_entries=2000, show_spinner=False)
def _file_facts(path: str, modified: int) -> dict[str, Any]:
    return _facts(partial(checkpoint.load, path))


def _facts(load: Callable[[], Run]) -> dict[str, Any]:
    try:
        run = load()
    except InputError as error:
        return {"Method": "Cannot be opened", "fault": str(error)}
    config, method = run.config, METHODS.get(run.config.method)
    order = [[*table, name].index(name) for table, name in ((DATASETS, config.data.name), (METHODS, config.method))]
    return {
        "Data": config.data.name,
        "Method": run.label,
        "Weight": config.recipe.strength if method and method.tunable else None,
        "Discovery": config.discovery or "",
        "Seed": config.seed,
        "σ": config.data.sigma,
        **{label: 100 * run.scores[name] for name, label in SCORES.items() if name in run.scores},
        "order": (*order, config.recipe.strength),
    }
