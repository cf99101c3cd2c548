"""Apply an exported model to a table, or to images. It needs no target and no nuisance."""

from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import ValidationError

from sdhc.data.photos.album import FEATURE, is_album, open_album
from sdhc.data.tables.featurizer import Column, Featurizer, example_of_rows
from sdhc.errors import InputError
from sdhc.estimator import SDHCClassifier
from sdhc.readers.options import ReadOptions
from sdhc.readers.table import Table
from sdhc.readers.table_files import open_table
from sdhc.runs.run import Run


def predict(
    model: Run | str | Path,
    data: pd.DataFrame | Table | str | Path,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Every row as it was written, with its `prediction`, that class's `probability`, and `out_of_range`.

    `out_of_range` marks the rows with a number far outside those of training. The rows are labelled as pandas labels
    them, and `attrs["notes"]` lists what was skipped, missing or new. `ReadOptions` explains the other arguments.
    """
    classifier = SDHCClassifier.load(model)
    featurizer = _featurizer(classifier)
    table, inputs = _tables(featurizer, data, ReadOptions(sheet, decimal, encoding, earlier=featurizer.dialect))
    spans = featurizer.spans(inputs)
    x, notes = featurizer.features(inputs, spans)
    names = getattr(classifier, "feature_names_in_", None)
    probabilities = classifier.predict_proba(x if names is None else pd.DataFrame(x, columns=names))

    example = example_of_rows(spans, len(table))
    if (example < 0).any():
        notes.append(f"No prediction for {table.rows_named(example < 0)}, whose recording is shorter than a window.")
    labels = classifier.classes_[probabilities.argmax(1)].tolist()
    result = table.export(
        {
            "prediction": np.array(labels)[example] if (example >= 0).all() else np.array([*labels, None])[example],
            "probability": np.append(probabilities.max(1), np.nan)[example].round(4),
            "out_of_range": _out_of_range(featurizer, inputs, notes),
        }
    )
    _type_like_classes(result, classifier)
    result.attrs["notes"] = [*table.notes, *notes]
    return result


def _out_of_range(featurizer: Featurizer, table: Table, notes: list[str]) -> np.ndarray:
    flagged = np.zeros(len(table), bool)
    for column in featurizer.columns:
        far = column.far_outside(table)
        if column.extent and far.any() and not column.name.startswith(FEATURE):
            low, high = column.extent
            notes.append(
                f"'{column.name}' is far outside its training range ({low:g} to {high:g}) in "
                f"{table.rows_named(far)}. Check its unit; the predictions there are unreliable."
            )
            flagged |= far
    return flagged


def _type_like_classes(rows: pd.DataFrame, classifier: SDHCClassifier) -> None:
    """Give a file's own target column the predictions' type, so that the two compare, if no cell changes by it."""
    target = classifier.run_.extras.get("target")
    class_of = {str(label): label for label in classifier.classes_.tolist()}
    if isinstance(target, str) and target in rows and rows[target].dtype == "str" and rows[target].isin(class_of).all():
        rows[target] = rows[target].map(class_of)


def _tables(
    featurizer: Featurizer, data: pd.DataFrame | Table | str | Path, options: ReadOptions
) -> tuple[Table, Table]:
    """The rows as they were read, and the same rows with every column that the model reads."""
    of_images = any(column.name.startswith(FEATURE) for column in featurizer.columns)
    if of_images and is_album(data):
        album = open_album(Path(data), options, labelled=False)
        return album.table, album.with_features()
    if of_images:
        raise InputError("This model was trained on images. Name a folder, a zip or one image to predict for.")
    if is_album(data):
        raise InputError("This model was trained on a table. Name a table file to predict for.")
    table = open_table(data, options)
    return table, table


def _featurizer(classifier: SDHCClassifier) -> Featurizer:
    """An audit's own; for a classifier that was fitted to a frame, its columns as they are."""
    stored = classifier.run_.extras.get("recipe")
    if stored is None and hasattr(classifier, "feature_names_in_"):
        return Featurizer(columns=tuple(Column(name=name) for name in classifier.feature_names_in_))
    try:
        featurizer = Featurizer.model_validate(stored)
    except ValidationError:
        featurizer = None
    if featurizer is None or len(featurizer.feature_names) != classifier.n_features_in_:
        raise InputError("This model does not say which columns it reads. Use one that an audit of a table exported.")
    return featurizer
