import numpy as np
import pandas as pd
import pytest

from sdhc.runs import tabular


@pytest.fixture
def brief(monkeypatch):
    """Training that is long enough for an easy table, and no longer."""
    monkeypatch.setattr(tabular, "RECIPE", tabular.RECIPE.replace(steps=20))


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
