"""The row of panels on Compare and the Lesson: one for each method, live while it trains."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from sdhc.config import RunConfig
from sdhc.data.dataset import TESTS
from sdhc.discovery import DISCOVERIES
from sdhc.execution.tasks import Need
from sdhc.methods import METHODS
from sdhc.plots import pictures, scores, theme
from sdhc.runs.request import Request
from sdhc.runs.run import Run, dataset
from sdhc_ui.background import page_training, slots
from sdhc_ui.background.page_training import RunsSoFar
from sdhc_ui.page_data import comparisons
from sdhc_ui.panels import board, scenes
from sdhc_ui.panels.board import Bar, Board, LegendEntry, Panel

PART_LABELS = {"train": "Training", "test1": "Test 1", "test2": "Test 2", "test3": "Test 3", "accuracy": "Test"}
ORIGIN_NOTES = {"ours": "Not from the paper", "plug-in": "Plug-in", "reference": "Nuisance taken out"}
MODE_NOTES = {"true": "Given the true modes", "own": "Modes: its own k-means"}
CLUSTERING_SCORES = {"ari": "ARI", "nmi": "NMI", "silhouette": "silhouette"}


def tests_of(request: Request) -> Sequence[str]:
    return ["accuracy"] if request.spec.folds else TESTS


def titled_panel(config: RunConfig) -> Panel:
    """A method's name, where its modes came from, and what of it is not the paper's."""
    method = METHODS[config.method]
    notes = []
    if method.origin in ORIGIN_NOTES:
        notes.append(ORIGIN_NOTES[method.origin])
    discovery = DISCOVERIES.get(config.discovery or "")
    if discovery:
        star = "" if discovery.from_paper else "*"
        notes.append(f"Modes: {discovery.label}{star}")
    if not notes:
        notes.append(MODE_NOTES.get(method.modes or "", "No modes"))
    return Panel(method.label, "\n".join(notes), theme.colour(config.method), method.summary)


def star_legend(panels: Sequence[Panel]) -> list[LegendEntry]:
    """The legend's entry for the star that `titled_panel` gives a discovery, if any has it."""
    if any("*" in panel.note for panel in panels):
        return [board.mark("*", "not from the paper")]
    return []


def clustering_scores(run: Run) -> str:
    known = {label: run.scores[name] for name, label in CLUSTERING_SCORES.items() if name in run.scores}
    return ", ".join(f"{label}\u00a0{score:.2f}" for label, score in known.items())


def accuracy_bars(runs: Sequence[Run], hidden_tests: Collection[str] = ()) -> list[Bar]:
    """One method's mean on each test."""
    return [_accuracy_bar(runs, test, test in hidden_tests) for test in scores.tests_of(runs[0])]


def _accuracy_bar(runs: Sequence[Run], test: str, is_hidden: bool) -> Bar:
    if is_hidden:
        return Bar(label=PART_LABELS[test], value=0, text="?")
    mean, spread = scores.mean_and_spread(runs, test)
    text = f"{100 * mean:.1f}"
    if spread is not None:
        text += f" ±{100 * spread:.1f}"
    return Bar(label=PART_LABELS[test], value=mean, text=text)


def show(
    slot: str,
    request: Request,
    device: str,
    part: str,
    summary: Callable[[RunsSoFar], str],
    hidden_tests: Collection[str] = (),
) -> RunsSoFar:
    """Train a comparison as needed, and draw it.

    Args:
        slot: For `slots`.
        part: Whose rows to draw: "train", or a test's name.
        summary: The line above the panels once the runs are in. Until then, their progress is there.
        hidden_tests: Their scores are kept back.
    """
    configs = comparisons.with_limit(request)
    # Reading a source can take minutes, so it is left to the worker until a run shows that it has been done.
    backdrop = scenes.scene_of(configs[0], part).board if request.source is None else scenes.BARS_ONLY
    preview = partial(pictures.live_decision_map, backdrop.extent) if backdrop.extent else None
    with st.container(key=f"lead_{slot}"):
        results = page_training.collect(slot, configs, device, first_seed_need=Need.WEIGHTS, preview=preview)
    if results.runs:
        backdrop = scenes.scene_of(configs[0], part).board
    panels = _method_panels(request, configs, results, hidden_tests)
    layout = _layout(backdrop, configs, part, results, panels)

    def draw() -> None:
        with st.container(key=f"status_{slot}"):
            if results.pending:
                slots.show_progress(slot, results.pending)
            elif results.runs:
                st.markdown(summary(results))
        _draw_board(f"board_{slot}", layout, panels, results, part)

    slots.follow(slot, results.pending, draw)
    return results


def _method_panels(
    request: Request, configs: Sequence[RunConfig], results: RunsSoFar, hidden_tests: Collection[str]
) -> dict[str, Panel]:
    """Each method's title and bars, by the key of its first config, which is the one that is drawn."""
    runs_by_method = scores.by_method(results.runs)
    placeholders = [Bar(label=PART_LABELS[test], value=0, text="…") for test in tests_of(request)]
    panels = {}
    for method in request.chosen_methods:
        config = next(config for config in configs if config.method == method)
        runs = runs_by_method.get(method)
        bars = accuracy_bars(runs, hidden_tests) if runs else placeholders
        panels[config.key] = replace(titled_panel(config), bars=bars)
    return panels


def _layout(
    backdrop: Board, configs: Sequence[RunConfig], part: str, results: RunsSoFar, panels: Mapping[str, Panel]
) -> Board:
    """What the panels have in common."""
    first = configs[0]
    limit = comparisons.limit(results.runs)
    bars_from_half = limit is not None and len(scenes.scene_of(first, part).class_names) == 2
    marks = []
    steps = 0
    if backdrop.extent:
        marks.append(board.mark("×", "error"))
        steps = first.recipe.length(len(dataset(first.data, first.seed).train.rows))
    if backdrop.lines:
        marks.append(board.mark("┆", "true boundary"))
    if limit:
        marks.append(board.mark("|", "limit (bars from 50%)" if bars_from_half else "limit"))
    snapshot_counts = {run.config.key: len(run.arrays.get("snapshots", ())) for run in results.runs}
    return replace(
        backdrop,
        identity="".join(key[:6] for key in (*panels, configs[-1].key)),
        legend=[*backdrop.legend, *marks, *star_legend(list(panels.values()))],
        limit=limit,
        floor=0.5 if bars_from_half else 0.0,
        steps=steps,
        frames=min(snapshot_counts.get(key, 0) for key in panels),
        finished=results.complete,
    )


def _draw_board(board_key: str, layout: Board, panels: Mapping[str, Panel], results: RunsSoFar, part: str) -> None:
    """Each panel shows its finished run's predictions, or else the latest picture of its training."""
    finished = {run.config.key: run for run in results.runs}
    previews = {key: preview for ticket in results.pending for key, preview in ticket.progress.live.items()}
    replay = board.wants_replay(board_key)
    step = 0
    filled = []
    for key, panel in panels.items():
        if key in finished:
            panel = scenes.cached_predictions(finished[key], part, replay).drawn_on(panel)
        elif key in previews:
            step, field = previews[key]
            panel = replace(panel, field=field)
        filled.append(panel)
    board.draw(board_key, replace(layout, step=step, replay=replay), filled)
