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

MAX_TELLING_FEATURES = 3
MIN_EFFECT_SIZE = 0.5
"""In standard deviations."""
MAP_POINTS = 600
PICTURES_PER_MODE = 12
PICTURE_SIDE = 96
MAX_PICTURED_MODES = 24


def describe_modes(examples: Examples, x: np.ndarray, modes: np.ndarray) -> pd.DataFrame:
    """One row a mode. `x` holds the scaled features."""
    records = []
    for label, rows in zip(examples.target.names, members(examples.target.codes), strict=True):
        for mode in range(modes[rows].max() + 1):
            in_mode = modes[rows] == mode
            nuisance_counts = np.bincount(
                examples.nuisance.codes[rows[in_mode]], minlength=len(examples.nuisance.names)
            )
            records.append(
                {
                    "class": label,
                    "mode": f"{label} #{mode + 1}",
                    "examples": in_mode.sum(),
                    "share": in_mode.mean(),
                    "marks": "" if in_mode.all() else _telling_features(examples, x, rows, in_mode),
                    "nuisance_counts": nuisance_counts.tolist(),
                }
            )
    return pd.DataFrame(records)


def _telling_features(examples: Examples, x: np.ndarray, rows: np.ndarray, in_mode: np.ndarray) -> str:
    """In words, the features that best tell a mode from the rest of its class."""
    effects = _effect_sizes(np.nan_to_num(x[rows]), in_mode, compact(examples.nuisance.codes[rows]))
    phrases = []
    for feature in np.argsort(-np.abs(effects))[:MAX_TELLING_FEATURES]:
        if abs(effects[feature]) < MIN_EFFECT_SIZE:
            break
        name = examples.feature_names[feature]
        column = pd.Series(examples.x[rows, feature])
        mode_mean = column[in_mode].mean()
        others_mean = column[~in_mode].mean()
        if column.dropna().isin([0, 1]).all():
            phrases.append(f"{name} in {mode_mean:.0%} (others {others_mean:.0%})")
        else:
            direction = "high" if effects[feature] > 0 else "low"
            mode_text, others_text = spell_distinctly(pd.Series([mode_mean, others_mean]), digits=4)
            phrases.append(f"{direction} {name} (mean {mode_text}, others {others_text})")
    return "; ".join(phrases) or "many features, each a little"


def _effect_sizes(x: np.ndarray, in_mode: np.ndarray, nuisance: np.ndarray) -> np.ndarray:
    """Each feature's regression on membership of the mode, with the nuisance held fixed so that it gets no credit."""
    centred_x = x - means(x, nuisance)[nuisance]
    centred_membership = in_mode - (np.bincount(nuisance, in_mode) / np.bincount(nuisance))[nuisance]
    slopes = centred_membership @ centred_x / max(centred_membership @ centred_membership, 1e-9)
    residuals = centred_x - np.outer(centred_membership, slopes)
    return slopes / residuals.std(0).clip(min=0.05)


def picture_modes(audit: Audit, files: Sequence[ArchiveMember]) -> Audit:
    """An audit of images, one file an example, with each mode shown by sample images in place of features."""
    rng = numpy_stream(audit.seed, "pictures")
    rows_by_mode = members(audit.examples.target.codes * len(files) + audit.modes)
    samples = [[files[row] for row in rng.permutation(rows)[:PICTURES_PER_MODE]] for rows in rows_by_mode]
    marks = [f"images such as {', '.join(str(file.path) for file in images[:2])}" for images in samples]
    pictures = tuple(
        np.stack([read_picture(file, PICTURE_SIDE) for file in images]) for images in samples[:MAX_PICTURED_MODES]
    )
    return replace(audit, mode_table=audit.mode_table.assign(marks=marks), pictures=pictures)


def map_class(
    examples: Examples, x: np.ndarray, modes: np.ndarray, value: int, rng: np.random.Generator
) -> pd.DataFrame:
    """A sample of one class, on the two axes that best separate its modes, as in linear discriminant analysis."""
    class_rows = np.flatnonzero(examples.target.codes == value)
    rows = class_rows[sample(len(class_rows), MAP_POINTS, rng)]
    mode = modes[rows]
    nuisance = examples.nuisance.codes[rows]
    cell = compact(mode * (nuisance.max() + 1) + nuisance)
    dimensions = max(min(DIMENSIONS, len(rows) // 10), 2)
    points = principal(np.nan_to_num(x[rows]), dimensions, rng).astype(float)
    points = points @ whitener(points - means(points, cell)[cell])

    cell_centres = means(points, cell)[cell]
    between_modes = means(cell_centres - means(cell_centres, nuisance)[nuisance], mode)[mode]
    # Two modes give only one axis. The small weights let the cells, and failing those the points, choose the other.
    spread = np.vstack([between_modes, 0.05 * cell_centres, 0.001 * points])
    axes = np.linalg.svd(spread, full_matrices=False).Vh[:2]
    across, up = np.pad(points @ axes.T, [(0, 0), (0, 2 - len(axes))]).T
    label = examples.target.names[value]
    return pd.DataFrame({"class": label, "mode": mode, "nuisance": nuisance, "across": across, "up": up})
