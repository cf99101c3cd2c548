"""Canine-BG's pictures (Appendix G): each dog, its split, and one background of each kind to stand it on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sdhc.data.photos.features import frozen_features
from sdhc.data.photos.masks import cut_masks, read_mask, ready_masks
from sdhc.errors import InputError
from sdhc.progress import OnProgress
from sdhc.readers.archives import ArchiveMember, members
from sdhc.readers.images import SIDE, digest, images_among, read_picture

# Each name, with what its folder's name may contain: the name itself, or ImageNet's or Places' for it.
BREEDS = {
    "Australian terrier": "australian.?terrier|n02096294",
    "briard": "briard|n02105251",
    "Welsh springer spaniel": "welsh.?springer|n02102177",
    "kelpie": "kelpie|n02105412",
    "silky terrier": "silky.?terrier|n02097658",
    "Tibetan terrier": "tibetan.?terrier|n02097474",
    "Blenheim spaniel": "blenheim|n02086646",
    "toy terrier": "toy.?terrier|n02087046",
}
PLACES = {"indoors": "living.?room|^indoors?$", "outdoors": "^(rain)?forest$|^outdoors?$"}
TRAIN, VALIDATION, TEST = range(3)
SHARES = (0.6, 0.15, 0.25)

_FEWEST = 8
_ALIKE = 0.88


@dataclass(frozen=True)
class Shelf:
    """Photographs of several kinds, each in one split.

    Attributes:
        kind: Each photograph's breed or place.
        set_aside: Files left out because the same bytes are filed under two kinds, as placeholders are.
    """

    files: list[ArchiveMember]
    kind: np.ndarray
    split: np.ndarray
    set_aside: list[str]


@dataclass(frozen=True, eq=False)
class Composites:
    """Every dog on every kind of background.

    Attributes:
        background: For each dog and kind of place, a row of `places` from the dog's own split.
    """

    dogs: Shelf
    masks: list[ArchiveMember]
    places: Shelf
    background: np.ndarray

    @property
    def notes(self) -> list[str]:
        """What was left out."""
        return [
            f"Left out {len(files)} images that are filed under more than one {kind}, such as {files[0]}."
            for kind, files in (("breed", self.dogs.set_aside), ("place", self.places.set_aside))
            if files
        ]

    def picture(self, dog: int, place: int | None, side: int = SIDE) -> np.ndarray:
        """The dog on its background of that kind, or on plain grey for None."""
        mask = read_mask(self.masks[dog], side)
        behind = 128 if place is None else read_picture(self.places.files[self.background[dog, place]], side)
        return (mask * read_picture(self.dogs.files[dog], side) + (1 - mask) * behind).round().astype(np.uint8)

    def features(self, on_progress: OnProgress | None = None) -> np.ndarray:
        """The frozen ResNet-18's view of every picture: (dogs, places, 512)."""
        place_keys = [digest(file) for file in self.places.files]
        dog_keys = [digest(dog) + digest(mask) for dog, mask in zip(self.dogs.files, self.masks, strict=True)]
        keys = [key + place_keys[row] for key, rows in zip(dog_keys, self.background, strict=True) for row in rows]
        flat = frozen_features(keys, lambda row: self.picture(*divmod(row, len(PLACES))), on_progress)
        return flat.reshape(*self.background.shape, -1)


def compose(source: Path, masks: str = "dino", on_progress: OnProgress | None = None) -> Composites:
    """Find the photographs in `source`, split them, and cut the dogs out.

    Args:
        source: A folder that holds `dogs` and `backgrounds`, each a folder or a zip.
        masks: "dino", "sam", or "ready" for those in the source's `masks` folder or zip.
        on_progress: Hears the progress.
    """
    dogs = shelve(part(source, "dogs"), BREEDS)
    places = shelve(part(source, "backgrounds"), PLACES)
    cut = (
        ready_masks(dogs.files, part(source, "masks"))
        if masks == "ready"
        else cut_masks(dogs.files, masks, on_progress)
    )
    generator = np.random.default_rng(0)
    background = np.empty((len(dogs.files), len(PLACES)), dtype=np.int64)
    for split, place in np.ndindex(len(SHARES), len(PLACES)):
        rows = generator.permutation(np.flatnonzero(dogs.split == split))
        pool = np.flatnonzero((places.split == split) & (places.kind == place))
        background[rows, place] = np.resize(pool, len(rows))
    return Composites(dogs, cut, places, background)


def part(source: Path, name: str) -> Path:
    """The source's folder or zip of that name."""
    for path in (source / name, source / f"{name}.zip"):
        if path.exists():
            return path
    raise InputError(f"{source} has no folder {name} and no {name}.zip. docs/photos.md shows the layout.")


def shelve(source: Path, kinds: dict[str, str]) -> Shelf:
    """Sort a folder's or zip's images into kinds by their folders' names, and split each kind."""
    import pandas as pd

    found = [
        (file, kind, digest(file))
        for file in images_among(members(source))
        for kind, pattern in enumerate(kinds.values())
        if re.search(pattern, file.path.parent.name, re.IGNORECASE)
    ]
    table = pd.DataFrame(found, columns=["file", "kind", "digest"])
    ambiguous = table.groupby("digest")["kind"].transform("nunique") > 1
    # In order of digest, the splits are random, yet the same however the files are named or packed.
    kept = table[~ambiguous].drop_duplicates("digest").sort_values("digest")
    files = list(kept["file"])
    kind = kept["kind"].to_numpy(dtype=np.int64)
    shoot = _near_copies(files) if files else kind
    split = np.empty(len(files), dtype=np.int64)
    for value, name in enumerate(kinds):
        firsts = np.flatnonzero((kind == value) & (shoot == np.arange(len(files))))
        if len(firsts) < _FEWEST:
            raise InputError(
                f"{source} has {len(firsts)} distinct images in a folder named {name}; it needs at least {_FEWEST}. "
                "docs/photos.md shows the layout."
            )
        split[firsts] = np.searchsorted(np.cumsum(SHARES), (np.arange(len(firsts)) + 0.5) / len(firsts))
    return Shelf(files, kind, split[shoot], [str(file.path) for file in table["file"][ambiguous]])


def _near_copies(files: Sequence[ArchiveMember]) -> np.ndarray:
    """For each image, the first of those that look almost the same: a recompressed copy, or the next frame."""
    from scipy.sparse.csgraph import connected_components
    from sklearn.neighbors import radius_neighbors_graph

    thumbs = np.stack([read_picture(file, 16).mean(axis=2).ravel() for file in files])
    graph = radius_neighbors_graph(thumbs - thumbs.mean(axis=1, keepdims=True), 1 - _ALIKE, metric="cosine")
    _, first, group = np.unique(connected_components(graph)[1], return_index=True, return_inverse=True)
    return first[group]
