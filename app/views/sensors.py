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

VIEWS = {"folds": "Accuracy by fold", "maps": "What each method learnt", "waveforms": "The modes found"}
SETS = {name: spec.label for name, spec in DATASETS.items() if spec.kind == "signals" and spec.folds}


def accuracy(study: SensorStudy, request: Request) -> None:
    records = study.comparison.to_pandas()
    figure = fold_accuracy(records)
    chart, table = st.columns([4, 3], gap="medium")
    with chart:
        caption = f"Each fold holds out one group of {study.nuisance}s. Compare the markers within a fold."
        exports.chart("folds", figure, caption)
        exports.menu("folds", figure, records, request.replace(source=request.source or "FOLDER").command())
    with table:
        dataset_study.gains(study, "accuracy", "Accuracy", request.data)


def representations(study: SensorStudy) -> None:
    options = {"target": "Class", "nuisance": study.nuisance.capitalize()}
    colour = links.choice(st.segmented_control, "colour", "Colour by", options, "target", required=True)
    caption = (
        f"t-SNE of {len(study.map_targets):,} of the first fold's training windows (the paper's Figure 7). "
        f"A class that breaks into one island for each {study.nuisance} has kept the nuisance."
    )
    exports.chart("maps", representation_maps(study, colour == "nuisance"), caption)


def waveforms(study: SensorStudy) -> None:
    if not study.waveforms:
        st.info("None of the finished runs discovers modes.")
        return
    options = {str(mode.target): study.targets[mode.target].capitalize() for mode in study.waveforms}
    chosen = links.choice(st.segmented_control, "within", "Within", options, next(iter(options)), required=True)
    modes = [mode for mode in study.waveforms if mode.target == int(chosen)]
    around = (
        "Thin lines are up to 20 of its windows."
        if modes[0].examples
        else "Bands are one standard deviation; train on your own files to see single windows."
    )
    caption = f"Each mode's mean signal, with its windows shifted into step (the paper's Figure 9). {around}"
    exports.chart("waveforms", mode_waveforms(modes, study.nuisance), caption)


st.title("Sensors")
with st.sidebar:
    data = links.choice(st.radio, "set", "Data set", SETS, next(iter(SETS)), resets=("folder", "within"))
    source = dataset_study.source("Official files", "A folder that holds the official archive, or the word download.")
st.write(DATASETS[data].summary)
request = Request(data=data, methods=METHODS, source=source)
own = dataset_study.study("sensors", study_sensors, request, f"Train {len(METHODS)} methods on each fold")
if shown := own or SensorStudy.shipped(data):
    dataset_study.provenance(shown, own is not None)
    for note in shown.notes:
        st.warning(text.plain(note))
    view = links.tabs("view", VIEWS)
    if view == "folds":
        accuracy(shown, request)
    elif view == "maps":
        representations(shown)
    else:
        waveforms(shown)
elif source is None:
    st.info(f"No results on {SETS[data]} are shipped. Name its official files in the sidebar to train on it.")
