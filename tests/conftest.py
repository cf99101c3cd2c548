import gc
import os
from pathlib import Path

import pytest

# The tests share the cores with servers and workers, and OpenMP's threads slow to a crawl when they must.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Dozens of servers and workers start, and each would compile the project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """In parallel, one process takes all the app's tests, so that only one server and one browser start."""
    for item in items:
        is_app_test = item.path.is_relative_to(Path(__file__).with_name("app"))
        item.add_marker(pytest.mark.xdist_group("app" if is_app_test else item.path.name))


@pytest.fixture(autouse=True, scope="session")
def private_home(tmp_path_factory):
    """Keep the tests away from the user's own runs and caches."""
    os.environ["SDHC_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def thawed_objects():
    """A command that ran in this process has frozen its objects, and Hypothesis cannot look through those."""
    gc.unfreeze()
