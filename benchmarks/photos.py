"""Measure Canine-BG, and time a comparison with the features cached.

python benchmarks/photos.py FOLDER [--ship] [--sheet FILE.png]
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

import sdhc
from sdhc.data.correlation import alternating
from sdhc.data.photos.canine import composites_of
from sdhc.plots.photos import contact_sheet
from sdhc.progress import ignore_progress
from sdhc.reproduction.dataset_study import METHODS
from sdhc.reproduction.photo_study import SETTINGS, study_photos
from sdhc.runs.request import Request


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="holds dogs and backgrounds")
    parser.add_argument("--ship", action="store_true", help="rewrite the Photos page's shipped results")
    parser.add_argument("--sheet", type=Path, help="where to save 96 composites to look index")
    arguments = parser.parse_args()
    request = Request(data="canine-bg", methods=METHODS, seeds=range(5), source=arguments.source)
    composites = composites_of(request.data_config())
    composites.features()
    if arguments.sheet:
        dogs = np.random.default_rng(1).choice(len(composites.masks), min(96, len(composites.masks)), replace=False)
        pictures = [composites.picture(dog, index % 2, 128) for index, dog in enumerate(dogs.tolist())]
        Image.fromarray(contact_sheet(pictures, 12)).save(arguments.sheet)

    requests = {name: request.replace(cor_h=cor_h) for name, cor_h in SETTINGS.items()}
    requests["look-alikes share a background"] = request.replace(table=alternating(8, 0.9))
    for name, case in requests.items():
        study = study_photos(ignore_progress, case)
        print(f"\n{name}\n{study.comparison}\nOn test 3:\n{study.against_base('test3').round(3)}")
        if arguments.ship and name in SETTINGS:
            study.ship(f"canine-bg-{name}")
    for seeds in ([0], range(5)):
        seconds = sdhc.compare("canine-bg", methods=METHODS, seeds=seeds, source=arguments.source, cache=False).seconds
        print(f"{len(METHODS)} methods, {len(seeds)} seeds, features cached: {seconds:.1f} s")


if __name__ == "__main__":
    main()
