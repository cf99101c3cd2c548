"""A user's table as a row of the data set table. Its modes are unknown, and its one test is held-out rows."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from sdhc.config import DataConfig, Recipe
from sdhc.data.arrays import Names, from_rows
from sdhc.data.dataset import Dataset, DataSpec, Rows
from sdhc.data.sources import fingerprint
from sdhc.data.tables.splitting import TEST_SHARE, hold_out, hold_out_validation
from sdhc.errors import InputError
from sdhc.randomness import numpy_stream

if TYPE_CHECKING:
    from sdhc.data.tables.prepare import Prepared

ROLE_OPTIONS = ("target", "nuisance", "ignore", "keep", "recording", "window", "bins")
READ_OPTIONS = ("sheet", "decimal", "encoding", "spellings")
UNSET = ""


def table_rows(x: np.ndarray, target: np.ndarray, nuisance: np.ndarray, recordings: np.ndarray) -> Rows:
    """From scaled features, with NaN for a gap. A network reads a gap as 0, its column's centre."""
    return Rows(
        stored=torch.as_tensor(np.nan_to_num(x), dtype=torch.float32),
        labels=torch.as_tensor(np.stack([target, nuisance], 1), dtype=torch.long),
        recordings=torch.as_tensor(recordings),
        gaps=torch.from_numpy(np.isnan(x)),
    )


def _fingerprint(config: DataConfig) -> str:
    if config.source is None or not Path(config.source).is_file():
        raise InputError("A table needs its file as the source, such as --source table.csv.")
    if UNSET in (config.options["target"], config.options["nuisance"]):
        raise InputError("Name the table's two columns of labels, such as --set target=grade --set nuisance=site.")
    return fingerprint([Path(config.source)])


def _build(config: DataConfig, seed: int) -> Dataset:
    # These import pandas and scikit-learn, which the other data sets should not wait for.
    from sdhc.data.tables.examples import TEST, VALIDATION
    from sdhc.data.tables.scaling import Scaling

    prepared = _prepare(config.model_dump_json())
    examples = prepared.examples
    target = examples.target.codes
    nuisance = examples.nuisance.codes
    validation = examples.in_part(VALIDATION)
    test = examples.in_part(TEST)
    if not test.any():
        test = hold_out(target, nuisance, examples.recordings, TEST_SHARE, numpy_stream(seed, "test")) & ~validation
    if not validation.any():
        rng = numpy_stream(seed, "validation")
        validation[~test] = hold_out_validation(target[~test], nuisance[~test], examples.recordings[~test], rng)
    train = ~(validation | test)

    x = Scaling.fit(examples.x[train])(examples.x)
    names: Names = [(examples.target_name, examples.target.names), (examples.nuisance_name, examples.nuisance.names)]
    rows = table_rows(x, target, nuisance, examples.recordings)
    notes = tuple(prepared.all_notes)
    return from_rows(rows, names, np.flatnonzero(train), np.flatnonzero(validation), np.flatnonzero(test), notes)


@lru_cache(maxsize=1)
def _prepare(config_json: str) -> "Prepared":
    """Every seed reads the same file, so the last one is kept."""
    from sdhc.data.tables.prepare import prepare
    from sdhc.data.tables.roles import Roles
    from sdhc.readers.options import ReadOptions
    from sdhc.readers.table_files import open_table

    config = DataConfig.model_validate_json(config_json)
    text: dict[str, Any] = {name: str(value) for name, value in config.options.items() if value != UNSET}
    read_options = ReadOptions(**{name: text[name] for name in READ_OPTIONS if name in text})
    roles = {name: text[name] for name in ROLE_OPTIONS if name in text}
    for name in roles.keys() & {"window", "bins"}:
        if not roles[name].isdecimal():
            raise InputError(f"{name} must be a whole number, not {roles[name]!r}.")
        roles[name] = int(roles[name])
    return prepare(open_table(Path(str(config.source)), read_options), Roles(**roles))


TABLE = DataSpec(
    "Your table",
    _build,
    quick=Recipe(
        encoder="table", steps=600, rate=0.01, critic_rate=0.005, critic_width=32, weight_decay=0.3, early_stopping=True
    ),
    paper=Recipe.paper("table", early_stopping=True),
    modes="auto",
    summary="A CSV or Excel file of your own, named as the source, with a target and a nuisance among its columns.",
    options=dict.fromkeys(ROLE_OPTIONS + READ_OPTIONS, UNSET),
    fingerprint=_fingerprint,
    needs_source=True,
    discovery="cell-wise-confirmed",
)
