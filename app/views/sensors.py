"""Sensors: the paper's four sensor sets, tested on people or conditions that training never saw."""

import streamlit as st

from sdhc.data import DATASETS
from sdhc.plots.sensors import fold_accuracy, mode_waveforms, representation_maps
from sdhc.reproduction.dataset_study import METHODS
from sdhc.reproduction.sensor_study import SensorStudy, study_sensors
from sdhc.runs.request import Request
from sdhc_ui import text
from sdhc_ui.controls import links
from sdhc_ui.panels import dataset_study, exports

TABS = {"folds": "Accuracy by fold", "maps": "What each method learnt", "waveforms": "The modes found"}
DATA_LABELS = {name: spec.label for name, spec in DATASETS.items() if spec.kind == "signals" and spec.folds}


def show_accuracy(study: SensorStudy, request: Request) -> None:
    records = study.comparison.to_pandas()
    figure = fold_accuracy(records)
    chart, table = st.columns([4, 3], gap="medium")
    with chart:
        caption = f"Each fold holds out one group of {study.nuisance}s. Compare the markers within a fold."
        exports.chart("folds", figure, caption)
        exports.menu("folds", [figure], records, request.replace(source=request.source or "FOLDER").command())
    with table:
        dataset_study.show_gains(study, "accuracy", "Accuracy", request.data)


def show_representations(study: SensorStudy) -> None:
    options = {"target": "Class", "nuisance": study.nuisance.capitalize()}
    colour = links.choice(st.segmented_control, "colour", "Colour by", options, "target", required=True)
    caption = (
        f"t-SNE of {len(study.map_targets):,} of the first fold's training windows (the paper's Figure 7). "
        f"A class that breaks into one island for each {study.nuisance} has kept the nuisance."
    )
    exports.chart("maps", representation_maps(study, colour == "nuisance"), caption)


def show_waveforms(study: SensorStudy) -> None:
    if not study.waveforms:
        st.info("None of the finished runs discovers modes.")
        return
    options = {str(mode.target): study.targets[mode.target].capitalize() for mode in study.waveforms}
    chosen = links.choice(st.segmented_control, "within", "Within", options, next(iter(options)), required=True)
    modes = [mode for mode in study.waveforms if mode.target == int(chosen)]
    if modes[0].examples:
        spread_note = "Thin lines are up to 20 of its windows."
    else:
        spread_note = "Bands are one standard deviation; train on your own files to see single windows."
    caption = f"Each mode's mean signal, with its windows shifted into step (the paper's Figure 9). {spread_note}"
    exports.chart("waveforms", mode_waveforms(modes, study.nuisance), caption)


def show_study(study: SensorStudy, request: Request, is_shipped: bool) -> None:
    dataset_study.show_provenance(study, is_shipped)
    for note in study.notes:
        st.warning(text.plain(note))
    tab = links.tabs("view", TABS)
    if tab == "folds":
        show_accuracy(study, request)
    elif tab == "maps":
        show_representations(study)
    else:
        show_waveforms(study)


def show_page() -> None:
    st.title("Sensors")
    with st.sidebar:
        data = links.choice(
            st.radio, "set", "Data set", DATA_LABELS, next(iter(DATA_LABELS)), resets=("folder", "within")
        )
        hint = "A folder that holds the official archive, or the word download."
        source = dataset_study.choose_folder("Official files", hint)
    st.write(DATASETS[data].summary)
    request = Request(data=data, methods=METHODS, source=source)
    button = f"Train {len(METHODS)} methods on each fold"
    trained = dataset_study.study_of_folder("sensors", study_sensors, request, button)
    study = trained or SensorStudy.shipped(data)
    if study:
        show_study(study, request, is_shipped=trained is None)
    elif source is None:
        st.info(
            f"No results on {DATA_LABELS[data]} are shipped. Name its official files in the sidebar to train on it."
        )


show_page()
