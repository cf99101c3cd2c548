import os

import pytest


@pytest.fixture(autouse=True, scope="session")
def private_home(tmp_path_factory):
    """Keep the tests away from the user's own runs and caches."""
    os.environ["SDHC_HOME"] = str(tmp_path_factory.mktemp("home"))
