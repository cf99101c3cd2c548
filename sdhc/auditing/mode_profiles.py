"""What the modes are like: the features that mark each, and a map of a class."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sdhc.auditing.result import Audit
from sdhc.data.tables.examples import Examples
from sdhc.discovery.mixture import DIMENSIONS
from sdhc.discovery.projection import compact, means, members, principal, sample, whitener
from sdhc.randomness import numpy_stream
from sdhc.readers.archives import ArchiveMember
from sdhc.readers.cells import spell_distinctly
from sdhc.readers.images import read_picture

MARKS = 3
MIN_MARK = 0.5  # in spreads
MAP_POINTS = 600
PICTURES = 12
PICTURED_MODES = 24


def mode_name(label: str, mode: int) -> str:
    return f"{label} #{mode + 1}"


def describe_modes(examples: Examples, x: np.ndarray, modes: np.ndarray) -> pd.DataFrame:
    """One row a mode. `x` holds the scaled features."""
    records = []
    nuisance = examples.nuisance.codes
    values = examples.nuisance.names
    for label, rows in zip(examples.target.names, members(examples.target.codes), strict=True):
        for mode in range(modes[rows].max() + 1):
            own = modes[rows] == mode
            counts = np.bincount(nuisance[rows[own]], minlength=len(values))
            marks = "" if own.all() else _marks(examples, x, rows, own)
            records.append((label, mode_name(label, mode), own.sum(), own.mean(), marks, counts.tolist()))
    return pd.DataFrame(records, columns=["class", "mode", "examples", "share", "marks", "nuisance_counts"])


def _marks(examples: Examples, x: np.ndarray, rows: np.ndarray, own: np.ndarray) -> str:
    """The features that most part a mode from the rest of its class, at equal nuisance, lest they mark that."""
    nuisance = compact(examples.nuisance.codes[rows])
    filled = np.nan_to_num(x[rows])
    inside = filled - means(filled, nuisance)[nuisance]
    member = own - (np.bincount(nuisance, own) / np.bincount(nuisance))[nuisance]
    difference = member @ inside / max(member @ member, 1e-9)
    effect = difference / (inside - np.outer(member, difference)).std(0).clip(min=0.05)
    marks = []
    for at in np.argsort(-np.abs(effect))[:MARKS]:
        column = pd.Series(examples.x[rows, at])
        name = examples.feature_names[at]
        mine = column[own].mean()
        others = column[~own].mean()
        if abs(effect[at]) < MIN_MARK:
            break
        if column.dropna().isin([0, 1]).all():
            marks.append(f"{name} in {mine:.0%} (others {others:.0%})")
        else:
            mine, others = spell_distinctly(pd.Series([mine, others]), digits=4)
            marks.append(f"{'high' if effect[at] > 0 else 'low'} {name} (mean {mine}, others {others})")
    return "; ".join(marks) or "many features, each a little"


def picture_modes(audit: Audit, files: Sequence[ArchiveMember]) -> Audit:
    """An audit of images, one file an example, with each mode shown by some of its own and not by features' numbers."""
    rng = numpy_stream(audit.seed, "pictures")
    cells = audit.examples.target.codes * len(files) + audit.modes
    shown = [[files[row] for row in rng.permutation(rows)[:PICTURES]] for rows in members(cells)]
    marks = [f"images such as {', '.join(str(file.path) for file in own[:2])}" for own in shown]
    pictures = tuple(np.stack([read_picture(file, 96) for file in own]) for own in shown[:PICTURED_MODES])
    return replace(audit, mode_table=audit.mode_table.assign(marks=marks), pictures=pictures)


def map_class(
    examples: Examples, x: np.ndarray, modes: np.ndarray, value: int, rng: np.random.Generator
) -> pd.DataFrame:
    """A sample of one class, on the two axes that best part its modes; with fewer than three, on others too."""
    rows = np.flatnonzero(examples.target.codes == value)
    rows = rows[sample(len(rows), MAP_POINTS, rng)]
    y = principal(np.nan_to_num(x[rows]), max(min(DIMENSIONS, len(rows) // 10), 2), rng).astype(float)
    own = modes[rows]
    nuisance = examples.nuisance.codes[rows]
    cells = compact(own * (nuisance.max() + 1) + nuisance)
    y = y @ whitener(y - means(y, cells)[cells])
    centres = means(y, cells)[cells]
    between_modes = means(centres - means(centres, nuisance)[nuisance], own)[own]
    axes = np.linalg.svd(np.vstack([between_modes, 0.05 * centres, 0.001 * y]), full_matrices=False)[2][:2]
    across, up = np.pad(y @ axes.T, [(0, 0), (0, 2 - len(axes))]).T
    label = examples.target.names[value]
    return pd.DataFrame({"class": label, "mode": own, "nuisance": nuisance, "across": across, "up": up})
