"""Photos: Canine-BG, where the background is the shortcut."""

import itertools

import numpy as np
import streamlit as st

from sdhc.data import DATASETS
from sdhc.data.dataset import TARGET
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
DESCRIPTIONS = {
    "table-16": "Working dogs are mostly outdoors and pets indoors, so the correlation is mostly in plain sight.",
    "strong": "Each breed has its usual background nine times in ten, yet both kinds are outdoors half the time.",
}
BACKBONES = {"canine-bg": "Frozen", "canine-bg-pixels": "Trained whole (needs a GPU)"}
CLASS_NAMES = canine.ATTRIBUTES[TARGET].values
BREED_NAMES = list(BREEDS)
DEFAULT_DATA = "canine-bg"
DEFAULT_MASKS = "dino"
DOGS_PER_MODE = 12
THUMBNAIL_PIXELS = 112
GRID_COLUMNS = 4
SWAPPED_DOGS = 4


def choose_request() -> tuple[str, Request]:
    """The name of the correlation, and the request."""
    correlation = links.choice(st.radio, "correlation", "Correlation", CORRELATIONS, "table-16")
    hint = "A folder that holds dogs and backgrounds, each a folder or a zip."
    source = dataset_study.choose_folder("Photographs", hint)
    data = DEFAULT_DATA
    masks = DEFAULT_MASKS
    if source:
        masks = links.choice(st.selectbox, "masks", "Cut the dogs out with", canine.MASKS, DEFAULT_MASKS)
        data = links.choice(st.selectbox, "backbone", "ResNet-18", BACKBONES, DEFAULT_DATA)
    options = {} if masks == DEFAULT_MASKS else {"masks": masks}
    request = Request(
        data=data, cor_h=SETTINGS[correlation], methods=STUDY_METHODS, seeds=range(5), source=source, options=options
    )
    return correlation, request


def show_provenance(study: PhotoStudy, is_shipped: bool) -> None:
    config, _ = study.scores[0]
    masks = canine.MASKS[str(config.data.options["masks"])]
    dataset_study.show_provenance(study, is_shipped, DATASETS[config.data.name].label, f"masks from {masks}")


def show_accuracy(study: PhotoStudy, request: Request) -> None:
    comparison = study.comparison
    figure = accuracy_bars(comparison.runs)
    command = request.replace(source=request.source or "FOLDER").command()
    chart, table = st.columns([4, 3], gap="medium")
    with chart:
        exports.chart("photos", figure, "A method that ignores the background is as tall on test 3 as on test 1.")
        exports.menu("photos", [figure], comparison.to_pandas, command)
    with table:
        data_in_paper = DEFAULT_DATA if request.cor_h is None else None
        dataset_study.show_gains(study, "test3", "Test 3", data_in_paper)
    st.caption(f"{canine.SEEN_BEFORE} {canine.CREDIT}")


def show_flip_rates(study: PhotoStudy) -> None:
    rates = study.against_base("flip_rate")["mean"]
    for column, (method, rate) in zip(st.columns(len(rates)), rates.items(), strict=True):
        column.metric(METHODS[method].label, f"{rate:.1f}%")
    st.caption("The share of test dogs whose answer changes when only the background does. Lower is better.")


def choose_dogs(dogs: Dogs) -> np.ndarray:
    """Some test dogs, by their numbers among the test dogs."""
    first_method = next(iter(dogs.probabilities))
    says_pet = np.array(dogs.probabilities[first_method]) > 0.5
    options = {"any": "Any test dogs", "flipped": f"Those that change {METHODS[first_method].label}'s answer"}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        which = links.choice(st.segmented_control, "dogs", "Show", options, "flipped", required=True)
        batch = links.read("batch", 0, int, "a whole number")
        st.button("Other dogs", on_click=lambda: links.put(batch=batch + 1), icon=":material/refresh:")
    candidates = np.arange(len(says_pet))
    if which == "flipped":
        candidates = candidates[says_pet.any(axis=1) & ~says_pet.all(axis=1)]
    start = batch * SWAPPED_DOGS % max(len(candidates), 1)
    return np.roll(candidates, -start)[:SWAPPED_DOGS]


def show_swaps(dogs: Dogs) -> None:
    """Each chosen dog on each background, with what every method says of it."""
    composites = canine.composites_of(dogs.data)
    test_rows = np.flatnonzero(composites.dogs.split == TEST)
    chosen = choose_dogs(dogs)
    if len(chosen) == 0:
        st.info("No test dog changes its answer.")
    for column, dog in zip(st.columns(SWAPPED_DOGS), chosen, strict=False):
        row = int(test_rows[dog])
        breed = composites.dogs.kind[row]
        truth = breed * len(CLASS_NAMES) // len(BREEDS)
        column.markdown(f"**{BREED_NAMES[breed].capitalize()}:** a {CLASS_NAMES[truth]}")
        for place, place_name in enumerate(PLACES):
            column.image(composites.picture(row, place), width="stretch", alt=f"The dog {place_name}")
            answers = [
                marked_answer(method, dogs.probabilities[method][dog][place], truth) for method in dogs.probabilities
            ]
            column.markdown("  \n".join(answers))
    for note in composites.notes:
        st.caption(text.plain(note))


def marked_answer(method: str, pet_probability: float, truth: int) -> str:
    answer = int(pet_probability > 0.5)
    confidence = max(pet_probability, 1 - pet_probability)
    mark = ":green[:material/check:]" if answer == truth else ":red[:material/close:]"
    return f"{mark} {METHODS[method].label}: {CLASS_NAMES[answer]} :gray[{confidence:.0%}]"


def show_mode_sheets(dogs: Dogs) -> None:
    composites = canine.composites_of(dogs.data)
    modes = np.array(dogs.modes)
    for row_of_modes in itertools.batched(sorted(set(dogs.modes)), GRID_COLUMNS, strict=False):
        for column, mode in zip(st.columns(GRID_COLUMNS), row_of_modes, strict=False):
            with column:
                show_mode_sheet(dogs, composites, mode, members=np.flatnonzero(modes == mode))


def show_mode_sheet(dogs: Dogs, composites: Composites, mode: int, members: np.ndarray) -> None:
    """`members` are numbers among the training dogs."""
    train_rows = np.flatnonzero(composites.dogs.split == TRAIN)
    breed_counts = np.bincount(composites.dogs.kind[train_rows[members]])
    commonest = f"{breed_counts.max() / len(members):.0%} {BREED_NAMES[breed_counts.argmax()]}"
    pictures = [
        composites.picture(int(train_rows[dog]), dogs.places[dog], THUMBNAIL_PIXELS) for dog in members[:DOGS_PER_MODE]
    ]
    caption = f"Mode {mode + 1}: {len(members)} dogs, {commonest}"
    st.image(contact_sheet(pictures, GRID_COLUMNS), caption, width="stretch", output_format="PNG")


def show_found_modes(study: PhotoStudy) -> None:
    st.subheader("The modes that were found", anchor=False)
    if study.dogs:
        show_mode_sheets(study.dogs)
    caption = (
        "The first seed's training dogs. Discovery never sees the breeds; one strong square a row means it found them."
    )
    exports.chart("breeds", breeds_by_mode(study.match), caption)


def show_page() -> None:
    st.title("Photos")
    with st.sidebar:
        correlation, request = choose_request()
    st.write(
        "Canine-BG: working dog or pet? The background is the nuisance, and the breed the mode. "
        + DESCRIPTIONS[correlation]
    )
    trained = dataset_study.study_of_folder("photos", study_photos, request, "Build the pictures and train")
    study = trained or PhotoStudy.shipped(f"canine-bg-{correlation}")
    if study is None:
        st.info("No results are shipped for this setting. Name a folder of photographs in the sidebar.")
        return
    show_provenance(study, is_shipped=trained is None)
    show_accuracy(study, request)
    st.subheader("Swap the background", anchor=False)
    show_flip_rates(study)
    if study.dogs:
        show_swaps(study.dogs)
    else:
        st.info(
            "No photographs are shipped. Train on a folder of them to swap each dog's background and see each mode."
        )
    if study.match:
        show_found_modes(study)


show_page()
