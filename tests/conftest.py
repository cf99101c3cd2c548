import gc
import os

import pytest

# The tests share the cores with servers and workers, and OpenMP's threads slow to a crawl when they must.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True, scope="session")
def private_home(tmp_path_factory):
    """Keep the tests away from the user's own runs and caches."""
    os.environ["SDHC_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def thawed_objects():
    """A command that ran in this process has frozen its objects, and Hypothesis cannot look through those."""
    gc.unfreeze()
