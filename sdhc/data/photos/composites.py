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
SPLIT_SHARES = (0.6, 0.15, 0.25)

MIN_PHOTOS_PER_KIND = 8
_NEAR_COPY_SIMILARITY = 0.88
"""Two photographs are near copies if the cosine between their centred grey thumbnails is at least this."""
_THUMBNAIL_SIDE = 16
_GREY = 128


@dataclass(frozen=True)
class PhotoCollection:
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

    dogs: PhotoCollection
    masks: list[ArchiveMember]
    places: PhotoCollection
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
        foreground = read_picture(self.dogs.files[dog], side)
        background = _GREY if place is None else read_picture(self.places.files[self.background[dog, place]], side)
        return (mask * foreground + (1 - mask) * background).round().astype(np.uint8)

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
    dogs = collect_photos(find_part(source, "dogs"), BREEDS)
    places = collect_photos(find_part(source, "backgrounds"), PLACES)
    if masks == "ready":
        mask_files = ready_masks(dogs.files, find_part(source, "masks"))
    else:
        mask_files = cut_masks(dogs.files, masks, on_progress)
    return Composites(dogs, mask_files, places, _assign_backgrounds(dogs, places))


def _assign_backgrounds(dogs: PhotoCollection, places: PhotoCollection) -> np.ndarray:
    """Deal out each split's backgrounds among its dogs, repeating them only if there are too few."""
    generator = np.random.default_rng(0)
    background = np.empty((len(dogs.files), len(PLACES)), dtype=np.int64)
    for split, place in np.ndindex(len(SPLIT_SHARES), len(PLACES)):
        rows = generator.permutation(np.flatnonzero(dogs.split == split))
        pool = np.flatnonzero((places.split == split) & (places.kind == place))
        background[rows, place] = np.resize(pool, len(rows))
    return background


def find_part(source: Path, name: str) -> Path:
    """The source's folder or zip of that name."""
    for path in (source / name, source / f"{name}.zip"):
        if path.exists():
            return path
    raise InputError(f"{source} has no folder {name} and no {name}.zip. docs/photos.md shows the layout.")


def collect_photos(source: Path, kinds: dict[str, str]) -> PhotoCollection:
    """Sort a folder's or zip's images into kinds by their folders' names, and split each. Near copies share a split."""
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
    original = _first_near_copy(files) if files else np.empty(0, dtype=np.int64)
    is_original = original == np.arange(len(files))
    split = np.empty(len(files), dtype=np.int64)
    for code, name in enumerate(kinds):
        rows = np.flatnonzero((kind == code) & is_original)
        if len(rows) < MIN_PHOTOS_PER_KIND:
            raise InputError(
                f"{source} has {len(rows)} distinct images in a folder named {name}; "
                f"it needs at least {MIN_PHOTOS_PER_KIND}. docs/photos.md shows the layout."
            )
        quantiles = (np.arange(len(rows)) + 0.5) / len(rows)
        split[rows] = np.searchsorted(np.cumsum(SPLIT_SHARES), quantiles)
    set_aside = [str(file.path) for file in table["file"][ambiguous]]
    return PhotoCollection(files, kind, split[original], set_aside)


def _first_near_copy(files: Sequence[ArchiveMember]) -> np.ndarray:
    """For each image, the first of those that look almost the same: a recompressed copy, or the next frame."""
    from scipy.sparse.csgraph import connected_components
    from sklearn.neighbors import radius_neighbors_graph

    thumbnails = np.stack([read_picture(file, _THUMBNAIL_SIDE).mean(axis=2).ravel() for file in files])
    centred = thumbnails - thumbnails.mean(axis=1, keepdims=True)
    graph = radius_neighbors_graph(centred, 1 - _NEAR_COPY_SIMILARITY, metric="cosine")
    _, component = connected_components(graph)
    _, first_of_component = np.unique(component, return_index=True)
    return first_of_component[component]
