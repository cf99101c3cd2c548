"""Photos: Canine-BG, where the background is the shortcut."""

import numpy as np
import streamlit as st

from sdhc.data import DATASETS
from sdhc.data.photos import canine
from sdhc.data.photos.composites import BREEDS, PLACES, TEST, TRAIN, Composites
from sdhc.methods import METHODS
from sdhc.plots.photos import breeds_by_mode, contact_sheet
from sdhc.plots.scores import accuracy_bars
from sdhc.reproduction.dataset_study import METHODS as STUDY_METHODS
from sdhc.reproduction.photo_study import SETTINGS, Dogs, PhotoStudy, study_photos
from sdhc.runs.request import Request
from sdhc_ui import text
from sdhc_ui.controls import links
from sdhc_ui.panels import dataset_study, exports

CORRELATIONS = {"table-16": "The paper's (Table 16)", "strong": "Strong and hidden"}
READINGS = {
    "table-16": "Working dogs are mostly outdoors and pets indoors, so the correlation is mostly in plain sight.",
    "strong": "Each breed has its usual background nine times in ten, yet both kinds are outdoors half the time.",
}
BACKBONES = {"canine-bg": "Frozen", "canine-bg-pixels": "Trained whole (needs a GPU)"}
KINDS = canine.ATTRIBUTES[0].values
GRID = 12
ACROSS = 4
SWAPS = 4


def accuracy(study: PhotoStudy, request: Request) -> None:
    comparison = study.comparison
    figure = accuracy_bars(comparison.runs)
    chart, table = st.columns([4, 3], gap="medium")
    with chart:
        exports.chart("photos", figure, "A method that ignores the background is as tall on test 3 as on test 1.")
        exports.menu(
            "photos", figure, comparison.to_pandas, request.replace(source=request.source or "FOLDER").command()
        )
    with table:
        dataset_study.gains(study, "test3", "Test 3", "canine-bg" if request.cor_h is None else None)


def mode_grids(dogs: Dogs, made: Composites) -> None:
    rows = np.flatnonzero(made.dogs.split == TRAIN)
    modes = np.array(dogs.modes)
    for at, mode in enumerate(np.unique(modes)):
        if at % ACROSS == 0:
            columns = st.columns(ACROSS)
        own = np.flatnonzero(modes == mode)
        breeds = np.bincount(made.dogs.kind[rows[own]])
        pictures = [made.picture(int(rows[row]), dogs.places[row], 112) for row in own[:GRID]]
        commonest = f"{breeds.max() / len(own):.0%} {list(BREEDS)[breeds.argmax()]}"
        caption = f"Mode {mode + 1}: {len(own)} dogs, {commonest}"
        columns[at % ACROSS].image(contact_sheet(pictures, ACROSS), caption, width="stretch", output_format="PNG")


def swaps(dogs: Dogs, made: Composites) -> None:
    rows = np.flatnonzero(made.dogs.split == TEST)
    answers = {method: np.array(chances) > 0.5 for method, chances in dogs.chances.items()}
    first = next(iter(answers))
    flipped = np.flatnonzero(answers[first][:, 0] != answers[first][:, 1])
    options = {"any": "Any test dogs", "flipped": f"Those that change {METHODS[first].label}'s answer"}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        which = links.choice(st.segmented_control, "dogs", "Show", options, "flipped", required=True)
        page = links.read("batch", 0, int, "a whole number")
        st.button("Other dogs", on_click=lambda: links.put(batch=page + 1), icon=":material/refresh:")
    pool = flipped if which == "flipped" else np.arange(len(rows))
    if not len(pool):
        st.info("No test dog changes its answer.")
    for column, dog in zip(st.columns(SWAPS), np.roll(pool, -(page * SWAPS % max(len(pool), 1))), strict=False):
        breed = made.dogs.kind[rows[dog]]
        truth = breed * len(KINDS) // len(BREEDS)
        column.markdown(f"**{list(BREEDS)[breed].capitalize()}:** a {KINDS[truth]}")
        for at, place in enumerate(PLACES):
            column.image(made.picture(int(rows[dog]), at), width="stretch", alt=f"The dog {place}")
            column.markdown("  \n".join(verdict(name, own[dog][at], truth) for name, own in dogs.chances.items()))


def verdict(method: str, chance: float, truth: int) -> str:
    answer = int(chance > 0.5)
    mark = ":green[:material/check:]" if answer == truth else ":red[:material/close:]"
    return f"{mark} {METHODS[method].label}: {KINDS[answer]} :gray[{max(chance, 1 - chance):.0%}]"


def flip_rates(study: PhotoStudy) -> None:
    rates = study.against_base("flip_rate")["mean"]
    for column, (method, rate) in zip(st.columns(len(rates)), rates.items(), strict=True):
        column.metric(METHODS[method].label, f"{rate:.1f}%")
    st.caption("The share of test dogs whose answer changes when only the background does. Lower is better.")


st.title("Photos")
with st.sidebar:
    setting = links.choice(st.radio, "correlation", "Correlation", CORRELATIONS, "table-16")
    source = dataset_study.source("Photographs", "A folder that holds dogs and backgrounds, each a folder or a zip.")
    data = "canine-bg"
    masks = "dino"
    if source:
        masks = links.choice(st.selectbox, "masks", "Cut the dogs out with", canine.MASKS, masks)
        data = links.choice(st.selectbox, "backbone", "ResNet-18", BACKBONES, data)
st.write(f"Canine-BG: working dog or pet? The background is the nuisance, and the breed the mode. {READINGS[setting]}")
options = {} if masks == "dino" else {"masks": masks}
request = Request(
    data=data, cor_h=SETTINGS[setting], methods=STUDY_METHODS, seeds=range(5), source=source, options=options
)
own = dataset_study.study("photos", study_photos, request, "Build the pictures and train")
if (shown := own or PhotoStudy.shipped(f"canine-bg-{setting}")) is None:
    st.info("No results are shipped for this setting. Name a folder of photographs in the sidebar.")
    st.stop()
config = shown.scores[0][0].data
dataset_study.provenance(
    shown, own is not None, DATASETS[config.name].label, f"masks from {canine.MASKS[str(config.options['masks'])]}"
)
accuracy(shown, request)
st.caption(f"{canine.SEEN_BEFORE} {canine.CREDIT}")

st.subheader("Swap the background", anchor=False)
flip_rates(shown)
if shown.dogs:
    made = canine.composites_of(shown.dogs.data)
    swaps(shown.dogs, made)
    for note in made.notes:
        st.caption(text.plain(note))
else:
    st.info("No photographs are shipped. Train on a folder of them to swap each dog's background and see each mode.")

if shown.match:
    st.subheader("The modes that were found", anchor=False)
    if shown.dogs:
        mode_grids(shown.dogs, made)
    caption = (
        "The first seed's training dogs. Discovery never sees the breeds; one strong square a row means it found them."
    )
    exports.chart("breeds", breeds_by_mode(shown.match), caption)
