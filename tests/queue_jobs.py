"""Work for the queue's tests, where a worker process can import it."""

import os
import time

import torch

from sdhc.errors import InputError
from sdhc.progress import Progress


def gated(on_progress, gate, value=None):
    """Runs until its gate file exists."""
    while not gate.exists():
        on_progress(Progress(0.5, "At the gate"))
        time.sleep(0.01)
    return value


def logged(on_progress, log, name):
    with log.open("a") as file:
        print(name, file=file)
    return torch.get_num_threads()


def deaf(on_progress):
    on_progress(Progress(0.5, "Not listening"))
    time.sleep(600)


def refuse(on_progress):
    raise InputError("Choose another.")


def crash(on_progress):
    raise KeyError("private")


def die(on_progress):
    os._exit(1)
