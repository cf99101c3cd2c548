"""Background work from a page: ask for it on every run, and get what is finished so far.

A slot names one place on one page. Asking it for something else drops what it held.
"""

import gc
import uuid
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
import torch

from sdhc.config import RunConfig
from sdhc.data import DATASETS
from sdhc.execution import store
from sdhc.execution.tasks import Need, Task
from sdhc.runs.run import Comparison, Run
from sdhc.training import devices
from sdhc_ui import text
from sdhc_ui.access import permissions
from sdhc_ui.background.fair_queue import OVERDUE, Job, Queue
from sdhc_ui.background.requests import Call, Pace, Training, Work, pieces
from sdhc_ui.controls import widget_keys


@st.cache_resource(show_spinner=False)
def queue() -> Queue:
    torch.set_num_threads(1)  # Each session is a thread already, and the other cores are the workers'.
    gc.freeze()  # Otherwise each full collection walks all of torch, and stalls every page for 0.2 s.
    return Queue()


@st.cache_resource(scope="session", show_spinner=False, on_release=lambda owner: queue().leave(owner))
def owner() -> str:
    return uuid.uuid4().hex


def call(
    slot: str,
    function: Callable[..., Any],
    *arguments: Any,
    key: str,
    button: str | None = None,
    pace: Pace = Pace.SLOW,
) -> Any:
    """`function(on_progress, *arguments)` in a worker. Until it is done, this shows its progress and gives None.

    Args:
        slot: See the module's text.
        function: Importable from `sdhc` or `sdhc_ui`. Its result is shared between sessions, so never change it.
        key: Names everything that the result depends on. Key an upload by its SHA-256.
        button: A label, if the work should wait for a click.
        pace: QUICK for a second or two.
    """
    work = Call(f"{function.__module__}.{function.__qualname__} {key}", function, arguments, pace)
    jobs = start(slot, [work], button)
    if jobs and not jobs[0].ended.is_set():
        follow(slot, jobs)
        return None
    return jobs[0].result if jobs else None


@dataclass
class Results(Comparison):
    """The runs that are finished so far, in the order asked for."""

    complete: bool = True
    jobs: list[Job] = field(default_factory=list)
    """The jobs that had not ended when the runs were collected."""


def is_quick(config: RunConfig) -> bool:
    """Whether it trains in about a second, and so needs no button."""
    spec = DATASETS[config.data.name]
    free = {"strength": 1.0, "mode_weight": 1.0}
    return spec.kind == "points" and config.recipe.model_copy(update=free) == spec.quick.model_copy(update=free)


def train(slot: str, configs: Sequence[RunConfig], device: str = "auto", **more: Any) -> Results:
    """`collect`, with a progress bar. The page runs again as each piece finishes."""
    results = collect(slot, configs, device, **more)
    follow(slot, results.jobs)
    return results


def collect(
    slot: str,
    configs: Sequence[RunConfig],
    device: str = "auto",
    button: str | None = None,
    weights: bool = False,
    preview: Callable[..., Any] | None = None,
) -> Results:
    """Stored runs at once, and the rest through the queue. Slow data always waits for a button.

    `weights` and `preview` are for the first seed, which is the one that pages draw.
    """
    devices.resolve(device)
    quick = all(map(is_quick, configs))
    found = dict[str, Run]()
    works = []
    held = {job.work.key for job in queue().held(owner(), slot)}
    for piece in pieces(configs):
        shown = piece[0].seed == configs[0].seed
        work = Training(
            piece,
            device,
            Pace.QUICK if quick else Pace.SLOW,
            Need.WEIGHTS if weights and shown else Need.RUN,
            preview if shown else None,
        )
        stored = store.find(Task(config, work.need) for config in piece)
        found |= {key: run for key, run in stored.items() if isinstance(run, Run)}
        if len(stored) < len(piece) or work.key in held:
            works.append(work)
    permissions.check_runs([config for work in works for config in work.configs], quick)
    missing = len({config.key for config in configs}) - len(found)
    label = button or (None if quick else "Train {} runs")
    jobs = start(slot, works, label and label.replace("{} runs", "1 run" if missing == 1 else f"{missing} runs"))
    pending = [job for job in jobs if not job.ended.is_set()]
    failures = []
    for job in jobs:
        if job.state == "done" and job not in pending:
            found |= {run.config.key: run for run in job.result.runs}
            failures += job.result.failures
    for failure in failures:
        st.warning(text.plain(failure.message))
    runs = [found[config.key] for config in configs if config.key in found]
    complete = not pending and len(runs) + len(failures) >= len(configs)
    return Results(runs, failures=failures, complete=complete, jobs=pending)


@dataclass
class _Slot:
    """The keys of a slot's work."""

    asked: set[str] = field(default_factory=set)
    clicked: set[str] = field(default_factory=set)
    """Started by a button. It trains on while the controls are elsewhere, until the next click."""
    cancelled: set[str] = field(default_factory=set)


def start(slot: str, works: Sequence[Work], button: str | None = None) -> list[Job]:
    """The jobs for this work, or none while it waits for its button. Work that is under way needs no click."""
    memory = st.session_state.setdefault(f"slot {slot}", _Slot())
    keys = {work.key for work in works}
    held = queue().held(owner(), slot)
    known = {job.work.key for job in held}
    if keys and (keys <= memory.cancelled or (button and not all(key in known or queue().find(key) for key in keys))):
        place = st.empty()
        if place.button(button or "Start again", key=f"start_{slot}", type="primary", icon=":material/play_arrow:"):
            place.empty()
        else:
            works = []
    if works:
        memory.cancelled = set()
        memory.asked = keys
        memory.clicked = keys if button else memory.clicked
    kept = [job.work for job in held if job.work.key in memory.clicked - keys and not job.ended.is_set()]
    jobs = queue().submit(owner(), slot, [*works, *kept], permissions.seconds())[: len(works)]
    if failed := [job for job in jobs if job.state == "failed"]:
        errors = list(dict.fromkeys(job.error for job in failed))
        if OVERDUE in errors:
            errors.append(permissions.how_to_be_host())
        st.error(text.plain(" ".join(errors)))
        key = widget_keys.about(f"again_{slot}", (job.work.key for job in failed))
        st.button("Try again", key=key, on_click=retry, args=(queue(), owner(), slot, failed, permissions.seconds()))
    return jobs


def retry(queue: Queue, owner: str, slot: str, failed: Sequence[Job], seconds: float) -> None:
    """Start these failed jobs afresh. The slot's other jobs go on, as do the new ones if this is called twice."""
    held = [job for job in queue.held(owner, slot) if job.state != "dropped"]
    queue.submit(owner, slot, [job.work for job in held if job not in failed], seconds)
    queue.submit(owner, slot, [job.work for job in held], seconds)


def cancel(queue: Queue, owner: str, slot: str, keys: Collection[str]) -> None:
    """Drop the work with these keys, and not what an earlier click started for other settings."""
    others = [job.work for job in queue.held(owner, slot) if job.work.key not in keys and not job.ended.is_set()]
    queue.submit(owner, slot, others)


def follow(slot: str, jobs: list[Job], live: Callable[[], None] | None = None, each: bool = True) -> None:
    """Tick while jobs are under way, and run the page again when `each` ends, or else when all have.

    `live` draws at every tick in place of the progress bar, and once if nothing is under way.
    """
    # A class of thirty cannot all have ten frames a second.
    crowded = queue().crowd > queue().cores
    every = 2.0 if crowded else 0.1 if live and all(job.work.pace == Pace.QUICK for job in jobs) else 0.3

    def tick() -> None:
        if jobs and (any if each else all)(job.ended.is_set() for job in jobs):
            st.rerun()
        if live:
            live()
        elif jobs:
            progress(slot, jobs)

    if live or jobs:
        st.fragment(tick, run_every=every if jobs else None)()


def progress(slot: str, jobs: list[Job]) -> None:
    """A bar with the place in line, and a button to cancel."""
    memory = st.session_state[f"slot {slot}"]
    running = [job for job in jobs if job.state == "running"]
    share = 1 - sum(1 - job.share for job in jobs) / len(memory.asked)
    saying = running[0].activity or "Starting" if running else f"Waiting: number {queue().place(jobs) or 1} in line"
    with st.container(horizontal=True, vertical_alignment="center", key=f"progress_{slot}"):
        st.progress(min(max(share, 0.0), 1.0), text.plain(saying))
        key = widget_keys.about(f"cancel_{slot}", sorted(memory.asked))
        if st.button("Cancel", key=key, type="tertiary", icon=":material/close:"):
            memory.cancelled = memory.asked
            cancel(queue(), owner(), slot, memory.asked)
            st.rerun()
