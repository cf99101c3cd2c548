"""The heart of Compare and the Lesson: one panel a method, live while it trains."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import streamlit as st
import torch

from sdhc.config import RunConfig
from sdhc.data import DATASETS, toy
from sdhc.data.dataset import Attribute, Rows
from sdhc.discovery import DISCOVERIES
from sdhc.methods import METHODS
from sdhc.plots import pictures, scores, theme
from sdhc.runs.request import Request
from sdhc.runs.run import Run, dataset
from sdhc_ui import page_runs
from sdhc_ui.background import work
from sdhc_ui.panels import board
from sdhc_ui.panels.board import Board, Panel, Points

TILES = 12
PARTS = {"train": "Training", "test1": "Test 1", "test2": "Test 2", "test3": "Test 3", "accuracy": "Test"}


@dataclass(frozen=True)
class Scene:
    """Some rows of a data set, ready to draw."""

    board: Board
    rows: Rows | None = None
    attributes: tuple[Attribute, ...] = ()


def points_of(xy: np.ndarray, groups: Any) -> Points:
    x, y = np.asarray(xy, float).round(2).T.tolist()
    return {"x": x, "y": y, "group": np.asarray(groups).tolist()}


def is_plane(config: RunConfig) -> bool:
    return DATASETS[config.data.name].kind == "points"


def scene_of(config: RunConfig, part: str) -> Scene:
    return _scene(config.data_key, part, config)


@st.cache_resource(max_entries=128, show_spinner=False)
def _scene(data_key: tuple[str, int], part: str, _config: RunConfig) -> Scene:
    data = dataset(_config.data, _config.seed)
    split, index = page_runs.shown_rows(data, part, page_runs.SHOWN_ROWS if is_plane(_config) else TILES)
    rows = split.rows.take(torch.as_tensor(index))
    shown = Board("Accuracy on each test.")
    if is_plane(_config):
        target = data.attributes[0]
        sigma = _config.data.sigma
        names = [f"{target.name} {value}" for value in target.values]
        shown = Board(
            "The decision boundary over the data.",
            extent=pictures.extent_of(data.train.rows),
            points=points_of(rows.read().numpy(), rows.labels[:, 0]),
            lines=toy.true_boundaries(sigma or 0).round(3).tolist() if _config.data.name == "toy" else [],
            palette=pictures.CLASS_COLOURS,
            legend=board.key_of(names, pictures.CLASS_COLOURS),
            aspect=1.05,
        )
    elif (tiles := pictures.thumbnails(_config.data, data, split, index)) is not None:
        sheet = {"picture": pictures.sheet(tiles), "count": len(tiles), "columns": 4}
        shown = Board("Sample predictions.", tiles=sheet, aspect=1.05, widest=300)
    return Scene(shown, rows, data.attributes)


def heading(config: RunConfig) -> Panel:
    """A method's name, where its modes came from, and what of it is not the paper's."""
    method = METHODS[config.method]
    notes = {"ours": ["Not from the paper"], "plug-in": ["Plug-in"], "reference": ["Nuisance taken out"]}
    note = notes.get(method.origin, [])
    if found := DISCOVERIES.get(config.discovery or ""):
        note.append(f"Modes: {found.label}{'' if found.from_paper else '*'}")
    elif not note:
        note.append(
            {"true": "Given the true modes", "own": "Modes: its own k-means"}.get(method.modes or "", "No modes")
        )
    return Panel(method.label, "\n".join(note), theme.colour(config.method), method.summary)


def starred(panels: Sequence[Panel]) -> list[dict[str, str]]:
    """The legend's entry for the star that `heading` gives a discovery."""
    return [{"label": "not from the paper", "mark": "*", "colour": ""}] * any("*" in panel.note for panel in panels)


def answers(run: Run, scene: Scene, replay: bool = False) -> dict[str, Any]:
    """What a run makes of a scene, as fields of its `Panel`."""
    assert scene.rows is not None
    rows = page_runs.as_seen(run.config, scene.rows)
    predicted = run.model.predict(rows).numpy()
    truth = rows.labels[:, 0].numpy()
    drawn: dict[str, Any] = {"wrong": np.flatnonzero(predicted != truth).tolist()}
    if scene.board.extent is None:
        return drawn | {"says": [scene.attributes[0].values[value] for value in predicted]}
    if rows is not scene.rows:
        drawn["points"] = points_of(rows.read().numpy(), truth)
    models = run.history() if replay and "snapshots" in run.arrays else [run.model]
    return drawn | {"field": pictures.fields(models, scene.board.extent)}


@st.cache_resource(max_entries=512, show_spinner=False)
def _answers(key: str, part: str, replay: bool, _run: Run) -> dict[str, Any]:
    return answers(_run, scene_of(_run.config, part), replay)


def bars(runs: Sequence[Run], hidden: Sequence[str] = ()) -> list[dict[str, Any]]:
    rows = []
    for test in scores.tests_of(runs[0]):
        mean, spread = scores.mean_and_spread(runs, test)
        written = f"{100 * mean:.1f}" + ("" if spread is None else f" ±{100 * spread:.1f}")
        rows.append(
            {"label": PARTS[test], "value": mean, "text": written}
            | ({"value": 0, "text": "?"} if test in hidden else {})
        )
    return rows


def show(
    slot: str,
    request: Request,
    device: str,
    part: str,
    summary: Callable[[work.Results], str],
    hidden: Sequence[str] = (),
) -> work.Results:
    """Train a comparison as needed, and draw it.

    Args:
        slot: For `work`.
        part: Whose rows to draw: "train", or a test's name.
        summary: The line above the panels once the runs are in. Until then, their progress is there.
        hidden: Tests whose scores are kept back.
    """
    configs = page_runs.with_limit(request)
    first = {config.method: config for config in reversed(configs)}
    shown = [first[name] for name in request.chosen_methods]
    # Reading a source can take minutes, so it is left to the worker until a run shows that it has been done.
    scene = scene_of(configs[0], part) if request.source is None else Scene(Board("Accuracy on each test."))
    preview = partial(pictures.live_field, scene.board.extent) if scene.board.extent else None
    with st.container(key=f"lead_{slot}"):
        results = work.collect(slot, configs, device, weights=True, preview=preview)
    if results.runs:
        scene = scene_of(configs[0], part)
    done = {run.config.key: run for run in results.runs}
    groups = scores.by_method(results.runs)
    tests = ["accuracy"] if request.spec.folds else ["test1", "test2", "test3"]
    unknown = [{"label": PARTS[test], "value": 0, "text": "…"} for test in tests]
    rows = [bars(groups[config.method], hidden) if config.method in groups else unknown for config in shown]
    panels = [replace(heading(config), bars=own) for config, own in zip(shown, rows, strict=True)]
    keys = [config.key for config in shown]
    snapshots = [len(done[key].arrays.get("snapshots", ())) if key in done else 0 for key in keys]
    plane = scene.board.extent is not None
    limit = page_runs.limit(results.runs)
    binary = limit is not None and len(scene.attributes[0].values) == 2
    marks = [
        ("×", "error", plane),
        ("┆", "true boundary", scene.board.lines),
        ("|", "limit" + " (bars from 50%)" * binary, limit),
    ]
    setting = replace(
        scene.board,
        identity="".join(config.key[:6] for config in (*shown, configs[-1])),
        legend=[
            *scene.board.legend,
            *({"label": name, "mark": mark, "colour": ""} for mark, name, on in marks if on),
            *starred(panels),
        ],
        limit=limit,
        floor=0.5 * binary,
        steps=configs[0].recipe.length(len(dataset(configs[0].data, configs[0].seed).train.rows)) if plane else 0,
        frames=min(snapshots),
        finished=results.complete,
    )

    def live() -> None:
        with st.container(key=f"status_{slot}"):
            if results.jobs:
                work.progress(slot, results.jobs)
            elif results.runs:
                st.markdown(summary(results))
        previews = {key: one for job in results.jobs for key, one in job.previews.items()}
        replay = board.wants_replay(f"board_{slot}")
        step = 0
        drawn = []
        for key, panel in zip(keys, panels, strict=True):
            if key in done:
                panel = replace(panel, **_answers(key, part, replay, done[key]))
            elif key in previews:
                step, field = previews[key]
                panel = replace(panel, field=field)
            drawn.append(panel)
        board.draw(f"board_{slot}", replace(setting, step=step, replay=replay), drawn)

    work.follow(slot, results.jobs, live)
    return results
