"""The open run on Models: its picture where its data can be rebuilt, and its settings and scores."""

from dataclasses import replace

import streamlit as st

from sdhc.config import RunConfig
from sdhc.data import DATASETS
from sdhc.errors import InputError
from sdhc.methods import METHODS
from sdhc.runs.request import Request, as_flag
from sdhc.runs.run import Run
from sdhc_ui import text
from sdhc_ui.panels import board, method_panels, scenes
from sdhc_ui.panels.scenes import Scene
from sdhc_ui.saving.saved_runs import SavedRun


def show(entry: SavedRun) -> None:
    try:
        run = entry.load()
    except InputError as error:
        st.error(text.plain(error))
        return
    try:
        _draw(run)
    except InputError as error:
        st.info(text.plain(error))
    with st.expander("Settings and scores"):
        st.json({"scores": run.scores, "config": run.config.portable()})


def _draw(run: Run) -> None:
    _check_data_can_be_rebuilt(run.config)
    scene = scenes.scene_of(run.config, "test3")
    _check_weights_fit(run, scene)
    panel = method_panels.titled_panel(run.config)
    panel.bars = method_panels.accuracy_bars([run])
    panel = scenes.predictions(run, scene).drawn_on(panel)
    legend = [*scene.board.legend, *method_panels.star_legend([panel])]
    board.draw("board_model", replace(scene.board, identity=run.config.key, aspect=1.6, legend=legend), [panel])
    st.caption("Rows of test 3, with the errors marked.")
    st.page_link(
        "views/compare.py",
        label="Compare on this setting",
        icon=":material/arrow_forward:",
        query_params=_link_settings(run.config),
    )


def _check_data_can_be_rebuilt(config: RunConfig) -> None:
    """A file may say anything, so its data is rebuilt only from settings that pass a request's own checks."""
    spec = DATASETS.get(config.data.name)
    if spec is None or spec.needs_source or config.method not in METHODS:
        raise InputError("This run's data or method is not at hand here, so only its scores are shown.")
    rebuilt = Request(data=config.data.name, sigma=config.data.sigma, table=config.data.table).data_config()
    if rebuilt != config.data or config.recipe.encoder not in (spec.quick.encoder, spec.paper.encoder):
        raise InputError("This run used other files or another encoder, so only its scores are shown.")


def _check_weights_fit(run: Run, scene: Scene) -> None:
    expected_shapes = {"centre": tuple(scene.rows.shape), "heads.0.bias": (len(scene.class_names),)}
    for name, shape in expected_shapes.items():
        if name not in run.weights or tuple(run.weights[name].shape) != shape:
            raise InputError("This run holds no weights for its data, so only its scores are shown.")


def _link_settings(config: RunConfig) -> dict[str, str]:
    """The link that makes Compare train this run."""
    settings = {
        "data": config.data.name,
        "sigma": config.data.sigma,
        "table": config.data.table,
        "methods": config.method,
        "seed": config.seed,
        "modes": config.modes,
        "discovery": config.discovery,
        "mode_labels": config.mode_labels or None,
        "set": _recipe_changes(config) or None,
        "schedule": None if config.schedule == "quick" else config.schedule,
    }
    return {name: as_flag(value) for name, value in settings.items() if value is not None}


def _recipe_changes(config: RunConfig) -> str:
    request = Request(data=config.data.name, schedule=config.schedule)
    default = request.config(config.data, config.method, config.seed).recipe
    return ",".join(f"{name}={value}" for name, value in config.recipe if value not in (getattr(default, name), None))
