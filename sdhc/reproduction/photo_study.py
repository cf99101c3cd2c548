"""The Photos page's study: a comparison on Canine-BG, its modes, and each test dog on both backgrounds."""

from pathlib import Path

from pydantic import BaseModel, Field

from sdhc.config import DataConfig
from sdhc.data.dataset import Dataset
from sdhc.data.photos.canine import CANINE_BG, STRONG_COR_H
from sdhc.data.photos.composites import compose
from sdhc.progress import OnProgress
from sdhc.reproduction.dataset_study import DatasetStudy, train_study
from sdhc.runs.request import Request
from sdhc.runs.run import Run, dataset

SETTINGS = {"table-16": None, "strong": STRONG_COR_H}
"""The cor_h of each shipped study."""


class Dogs(BaseModel):
    """What the first seed's runs made of each dog. It takes the source's photographs to show them."""

    data: DataConfig
    modes: list[int]
    """Of each training dog, as discovered; empty if no method discovers modes."""
    places: list[int]
    """The kind of background that each training dog stood on."""
    probabilities: dict[str, list[list[float]]]
    """For each method, the probability that it gives to "pet dog": shape (test dogs, places)."""


class PhotoStudy(DatasetStudy):
    match: list[list[int]]
    """The first seed's training dogs, counted by breed and discovered mode."""
    dogs: Dogs | None = Field(None, exclude=True)
    """The shipped studies leave it out."""


def study_photos(on_progress: OnProgress, request: Request, device: str = "auto") -> PhotoStudy:
    """Build whatever is not cached of the data set, train the request's runs or find them stored, and describe them."""
    config = request.data_config()
    composites = compose(Path(str(config.source)), str(config.options["masks"]), on_progress)
    if request.spec is CANINE_BG:
        composites.features(on_progress)
    study, first_runs = train_study(on_progress, request, device)
    data = dataset(config, first_runs[0].config.seed)
    discovery_run = next((run for run in first_runs if run.config.discovery), None)
    dogs = Dogs(
        data=config,
        modes=discovery_run.arrays["modes"].tolist() if discovery_run else [],
        places=data.train.rows.nuisance.tolist(),
        probabilities={run.config.method: _pet_probabilities(run, data) for run in first_runs},
    )
    return PhotoStudy(
        scores=study.scores,
        failures=study.failures,
        match=discovery_run.details["match"] if discovery_run else [],
        dogs=dogs,
    )


def _pet_probabilities(run: Run, data: Dataset) -> list[list[float]]:
    """Shape (test dogs, places). The test rows hold every dog in one place, and then every dog in the next."""
    _, pet = run.model.logits(data.test.rows).softmax(1).unbind(1)
    return pet.view(data.twins, -1).T.tolist()
