"""A user's folder or zip of images with a table of labels. It reaches the audit as a table of frozen features."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import TypeGuard

import pandas as pd

from sdhc.data.photos.features import frozen_features
from sdhc.data.photos.pretrained import require_extra
from sdhc.data.tables.prepare import Prepared, prepare
from sdhc.data.tables.roles import SPLIT_COLUMN, Roles, given_split
from sdhc.errors import InputError
from sdhc.progress import OnProgress
from sdhc.readers import limits
from sdhc.readers.archives import ArchiveMember, Upload, members
from sdhc.readers.cells import listed
from sdhc.readers.images import IMAGE_SUFFIXES, digest, images_among, read_picture
from sdhc.readers.options import ReadOptions
from sdhc.readers.table import Table
from sdhc.readers.table_files import DEFAULTS, WORKBOOKS, parse_table

MAX_IMAGES = 50_000
FEATURE_COUNT = 512
FEATURE = "ResNet-18 feature"
"""How the name of each column of features starts."""


@dataclass(frozen=True)
class Album:
    """A table of labels, and the image of each of its rows."""

    table: Table
    files: list[ArchiveMember]
    private: bool = False
    """Whether its features must not outlast the call, as an upload's must not."""

    def with_features(self, on_progress: OnProgress | None = None) -> Table:
        """The table with a column for each of a frozen ResNet-18's features."""
        keys = [digest(file) for file in self.files]
        features = frozen_features(keys, lambda row: read_picture(self.files[row]), on_progress, self.private)
        names = [f"{FEATURE} {number + 1}" for number in range(features.shape[1])]
        cells = self.table.cells.join(pd.DataFrame(features, self.table.cells.index, names))
        return Table(cells, self.table.options, [], self.table.row_numbers, self.table.separator)

    def prepare(self, roles: Roles, on_progress: OnProgress | None = None) -> Prepared:
        """Examples from the images alone. Of the table's other columns, only those in `roles.keep` are features."""
        if roles.window is not None:
            raise InputError("Images have no windows. Leave the window out.")
        role_names = [name for name in (roles.target, roles.nuisance, roles.recording) if name]
        with_role = self.table.find_all(role_names)
        kept = self.table.find_all(roles.keep)
        ignored = self.table.find_all(roles.ignore)
        others = [name for name in self.table.kinds if name not in (*with_role, *kept)]
        split = self.table.get(SPLIT_COLUMN)
        if split is not None and split in others and given_split(self.table, split) is not None:
            others.remove(split)
        table = self.with_features(on_progress)
        features = [name for name in table.kinds if name not in self.table.kinds]
        prepared = prepare(table, replace(roles, ignore=[*others, *ignored], keep=[*kept, *features]))
        note = "Each image is described by a frozen ResNet-18, pretrained on ImageNet, from its middle square."
        reasons = dict.fromkeys(prepared.set_aside, "the model sees the images only")
        return replace(prepared, table=self.table, set_aside=reasons, notes=[*self.table.notes, note, *prepared.notes])


def is_album(data: object) -> TypeGuard[str | Path]:
    """Whether it is the path of a folder, a zip or one image."""
    if not isinstance(data, str | Path):
        return False
    return Path(data).is_dir() or Path(data).suffix.lower() in {".zip", *IMAGE_SUFFIXES}


def open_album(source: Path | Upload, options: ReadOptions = DEFAULTS, labelled: bool = True) -> Album:
    """Pair the rows of the table in a folder or zip with its images.

    Args:
        source: The folder or zip, or one image.
        options: How to read the table.
        labelled: Whether a table must be there. Without one, each image is a row.
    """
    if isinstance(source, Path) and source.is_file() and source.suffix.lower() in IMAGE_SUFFIXES:
        files = [ArchiveMember.on_disk(source, source.parent)]
    else:
        files = list(members(source))
    images = images_among(files)
    if not images:
        raise InputError(f"{source.name} holds no images. Name a folder or zip of images, or a table file.")
    require_extra()
    labels = _labels_among(files)
    if labels is None and labelled:
        raise InputError(
            f"{source.name} holds no table of labels. Add a metadata.csv with a column of file names, "
            "and columns for the target and the nuisance."
        )
    if labels is None:
        options.refuse_unused("images without a table", *options.given())
        table = Table(pd.DataFrame({"img_filename": [str(image.path) for image in images]}))
    else:
        table = parse_table(labels.read(limits.max_bytes()), labels.path.name, options)
    if len(table) > MAX_IMAGES:
        raise InputError(f"There are {len(table):,} images, and the limit is {MAX_IMAGES:,}. Use a sample of them.")
    limits.check_shape(len(table), FEATURE_COUNT)
    if labels is not None:
        images = _images_of(table, images, labels.path)
    return Album(table, images, private=isinstance(source, Upload))


def _labels_among(files: list[ArchiveMember]) -> ArchiveMember | None:
    tables = [file for file in files if file.path.suffix.lower() in (".csv", ".tsv", ".parquet", *WORKBOOKS)]
    named_metadata = [file for file in tables if file.path.stem.lower() == "metadata"]
    if named_metadata:
        tables = named_metadata
    if len(tables) > 1:
        raise InputError(
            f"There are several tables: {listed(file.path for file in tables)}. "
            "Name the one with the labels 'metadata', and no other."
        )
    return tables[0] if tables else None


def _path_parts(path: object) -> tuple[str, ...]:
    """A path's parts, alike whichever system wrote it."""
    return PurePosixPath(unicodedata.normalize("NFC", str(path).strip()).replace("\\", "/").casefold()).parts


def _images_of(table: Table, images: list[ArchiveMember], labels: PurePosixPath) -> list[ArchiveMember]:
    """Each row's image: the one at that path from the table, or else the only one whose path ends that way."""
    by_path = {_path_parts(image.path): image for image in images}
    by_path_ending = defaultdict(list)
    for parts, image in by_path.items():
        for start in range(len(parts)):
            by_path_ending[parts[start:]].append(image)

    def matches(cell: object) -> list[ArchiveMember]:
        relative_to_table = by_path.get(_path_parts(labels.parent) + _path_parts(cell))
        return [relative_to_table] if relative_to_table else by_path_ending.get(_path_parts(cell), [])

    text_columns = [name for name, kind in table.kinds.items() if kind == "text"]
    found = {name: [matches(cell) for cell in table.cells[name]] for name in text_columns}
    rows_matched = {name: sum(map(bool, found[name])) for name in text_columns}
    column = table.get("img_filename") or max(text_columns, key=lambda name: rows_matched[name], default=None)
    if column not in found or rows_matched[column] == 0:
        raise InputError(
            f"No column of {labels.name} names the images. Add a column img_filename, with paths such as "
            f"'{images[0].path}'."
        )
    counts = pd.Series(map(len, found[column])).to_numpy()
    for faulty, fault, fix in (
        (counts == 0, "is no image", "Add the files, or remove those rows."),
        (counts > 1, "are several images", "Write each path with its folder."),
    ):
        if faulty.any():
            names = listed(table.cells[column][faulty], 5)
            raise InputError(f"There {fault} for {table.rows_named(faulty)} of {labels.name}: {names}. {fix}")
    files = [image for (image,) in found[column]]
    unlisted = len(images) - len({file.path for file in files})
    if unlisted:
        table.notes.append(f"Left out {unlisted:,} of the {len(images):,} images, which {labels.name} does not list.")
    return files
