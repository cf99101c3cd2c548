from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sdhc import DATASETS


@pytest.fixture
def brief():
    """Training that is long enough for an easy table, and no longer."""
    table = DATASETS["table"]
    # dict.update, unlike an assignment, does not mark the row as a plug-in's.
    DATASETS.update(table=replace(table, quick=table.quick.replace(steps=20)))
    yield
    DATASETS.update(table=table)


@pytest.fixture
def parts():
    """An easy table: long parts are bad, and the site tells nothing."""
    rng = np.random.default_rng(0)
    bad, south = rng.integers(2, size=(2, 200))
    return pd.DataFrame(
        {
            "length": (2 + 0.6 * bad + rng.normal(0, 0.08, 200)).round(3),
            "heat": (5 + rng.normal(0, 0.3, 200)).round(3),
            "grade": np.array(["good", "bad"])[bad],
            "site": np.array(["north", "south"])[south],
        }
    )
