"""A setting for torch's threads that must be made before torch is imported. This module does not import it."""

import os


def limit_spin_waiting() -> None:
    """Make torch's idle threads soon give up their core, unless the user has chosen how they wait.

    With GNU OpenMP, on Linux, they otherwise spin for a thread that another process has displaced. With two CMNIST
    trainings at once on two busy cores, ten steps took 3.3 s with this setting and 28 s without it.

    OpenMP reads the variable once, when torch is first imported, so call this at the start of a program. Worker
    processes inherit it.
    """
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "1000")
