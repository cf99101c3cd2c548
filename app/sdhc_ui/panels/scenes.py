"""A scene is a sample of a data set's rows, ready for the board. This builds them, and a run's predictions on one."""

from dataclasses import dataclass, replace

import numpy as np
import streamlit as st

from sdhc.config import RunConfig
from sdhc.data import DATASETS, toy
from sdhc.data.dataset import TARGET, Attribute, Dataset, Rows
from sdhc.plots import pictures
from sdhc.runs.run import Run, dataset
from sdhc_ui.page_data.samples import SAMPLE_ROWS, RowSample, as_seen, sample_rows
from sdhc_ui.panels import board
from sdhc_ui.panels.board import Board, Panel, ScatterPoints

TILE_COUNT = 12
TILE_COLUMNS = 4
BARS_ONLY = Board("Accuracy on each test.")


@dataclass(frozen=True)
class Scene:
    board: Board
    rows: Rows
    attributes: tuple[Attribute, ...]

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.attributes[TARGET].values


@dataclass(frozen=True)
class ScenePredictions:
    """What a run makes of a scene. `Panel` describes the fields."""

    wrong: list[int]
    tile_labels: list[str] | None = None
    points: ScatterPoints | None = None
    field: str | None = None

    def drawn_on(self, panel: Panel) -> Panel:
        return replace(panel, wrong=self.wrong, tile_labels=self.tile_labels, points=self.points, field=self.field)


def is_plane(config: RunConfig) -> bool:
    """Whether its rows are points in two dimensions."""
    return DATASETS[config.data.name].kind == "points"


def scene_of(config: RunConfig, part: str) -> Scene:
    """`part` is "train", or a test's name."""
    return _scene(config.data_key, part, config)


@st.cache_resource(max_entries=128, show_spinner=False)
def _scene(data_key: tuple[str, int], part: str, _config: RunConfig) -> Scene:
    data = dataset(_config.data, _config.seed)
    if is_plane(_config):
        rows = sample_rows(data, part, SAMPLE_ROWS).rows
        return Scene(_plane_board(_config, data, rows), rows, data.attributes)
    sample = sample_rows(data, part, TILE_COUNT)
    return Scene(_tile_board(_config, data, sample), sample.rows, data.attributes)


def _plane_board(config: RunConfig, data: Dataset, rows: Rows) -> Board:
    target = data.attributes[TARGET]
    class_names = [f"{target.name} {value}" for value in target.values]
    boundaries = []
    if config.data.name == "toy":
        boundaries = toy.true_boundaries(config.data.sigma or 0).round(3).tolist()
    return Board(
        "The decision boundary over the data.",
        extent=pictures.extent_of(data.train.rows),
        points=board.points_of(rows.read().numpy(), rows.target),
        lines=boundaries,
        palette=pictures.CLASS_COLOURS,
        legend=board.legend_of(class_names, pictures.CLASS_COLOURS),
        aspect=1.05,
    )


def _tile_board(config: RunConfig, data: Dataset, sample: RowSample) -> Board:
    thumbnails = pictures.thumbnails(config.data, data, sample.split, sample.index)
    if thumbnails is None:
        return BARS_ONLY
    return Board("Sample predictions.", tiles=board.tiles_of(thumbnails, TILE_COLUMNS), aspect=1.05, max_width=300)


def predictions(run: Run, scene: Scene, replay: bool = False) -> ScenePredictions:
    """With `replay`, the field holds every snapshot of training."""
    rows = as_seen(run.config, scene.rows)
    predicted = run.model.predict(rows).numpy()
    truth = rows.target.numpy()
    wrong = np.flatnonzero(predicted != truth).tolist()
    if scene.board.extent is None:
        return ScenePredictions(wrong, tile_labels=[scene.class_names[value] for value in predicted])
    moved_points = None if rows is scene.rows else board.points_of(rows.read().numpy(), truth)
    models = run.history() if replay and "snapshots" in run.arrays else [run.model]
    return ScenePredictions(wrong, points=moved_points, field=pictures.decision_maps(models, scene.board.extent))


def cached_predictions(run: Run, part: str, replay: bool) -> ScenePredictions:
    """Only for runs from the store: an uploaded run may claim any config."""
    return _cached_predictions(run.config.key, part, replay, run)


@st.cache_resource(max_entries=512, show_spinner=False)
def _cached_predictions(key: str, part: str, replay: bool, _run: Run) -> ScenePredictions:
    return predictions(_run, scene_of(_run.config, part), replay)
