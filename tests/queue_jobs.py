"""Work for the queue's tests, where a worker process can import it."""

import os
import time

import torch

from sdhc.errors import InputError
from sdhc.progress import Progress


def report_for_ever(on_progress):
    while True:
        on_progress(Progress(0.5, "Still going"))
        time.sleep(0.01)


def count_threads(on_progress):
    return torch.get_num_threads()


def ignore_cancelling(on_progress):
    time.sleep(600)


def refuse(on_progress):
    raise InputError("Choose another.")


def crash(on_progress):
    raise KeyError("private")


def die(on_progress):
    os._exit(1)
