"""Apply an exported model to a table, or to images. It needs no target and no nuisance."""

from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import ValidationError

from sdhc.data.photos.album import FEATURE, is_album, open_album
from sdhc.data.tables.reader import open_table
from sdhc.data.tables.recipe import Column, Recipe, example_of_rows
from sdhc.data.tables.table import Table
from sdhc.errors import InputError
from sdhc.estimator import SDHCClassifier
from sdhc.runs.run import Run


def predict(
    model: Run | str | Path,
    data: pd.DataFrame | Table | str | Path,
    sheet: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Every row as it was read, with its `prediction` and that class's `probability`.

    The result's `attrs["notes"]` lists what was skipped, missing or new.
    """
    classifier = SDHCClassifier.load(model)
    recipe = _recipe(classifier)
    table, inputs = _tables(recipe, data, sheet, decimal)
    spans = recipe.spans(inputs)
    x, notes = recipe.features(inputs, spans)
    named = getattr(classifier, "feature_names_in_", None)
    chances = classifier.predict_proba(x if named is None else pd.DataFrame(x, columns=named))
    owner = example_of_rows(spans, len(table))
    if (owner < 0).any():
        notes.append(f"No prediction for {table.rows_named(owner < 0)}, whose recording is shorter than a window.")
    labels = np.array([*classifier.classes_[chances.argmax(1)].tolist(), None], object)
    result = table.export(
        {"prediction": labels[owner], "probability": np.append(chances.max(1), np.nan)[owner].round(4)}
    )
    result.attrs["notes"] = [*table.notes, *notes]
    return result


def _tables(
    recipe: Recipe, data: pd.DataFrame | Table | str | Path, sheet: str | None, decimal: str | None
) -> tuple[Table, Table]:
    """The rows as they were read, and the same rows with every column that the model reads."""
    of_images = any(column.name.startswith(FEATURE) for column in recipe.columns)
    if of_images and is_album(data):
        album = open_album(Path(data), sheet, decimal, labelled=False)
        return album.table, album.featured()
    if of_images or is_album(data):
        trained, wanted = ("images", "a folder, a zip or one image") if of_images else ("a table", "a table file")
        raise InputError(f"This model was trained on {trained}. Name {wanted} to predict for.")
    table = open_table(data, sheet, decimal)
    return table, table


def _recipe(classifier: SDHCClassifier) -> Recipe:
    """An audit's recipe; for a classifier that was fitted to a frame, its columns as they are."""
    stored = classifier.run_.extras.get("recipe")
    if stored is None and hasattr(classifier, "feature_names_in_"):
        return Recipe(columns=tuple(Column(name=name) for name in classifier.feature_names_in_))
    try:
        recipe = Recipe.model_validate(stored)
    except ValidationError:
        recipe = None
    if recipe is None or len(recipe.feature_names) != classifier.n_features_in_:
        raise InputError("This model does not say which columns it reads. Use one that an audit of a table exported.")
    return recipe
