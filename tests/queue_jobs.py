"""Work for the queue's tests, where a worker process can import it."""

import os
import time

import torch

from sdhc.errors import InputError


def gated(report, gate, value=None):
    """Runs until its gate file exists."""
    while not gate.exists():
        report(0.5, "At the gate")
        time.sleep(0.01)
    return value


def logged(report, log, name):
    with log.open("a") as file:
        print(name, file=file)
    return torch.get_num_threads()


def deaf(report):
    report(0.5, "Not listening")
    time.sleep(600)


def refuse(report):
    raise InputError("Choose another.")


def crash(report):
    raise KeyError("private")


def die(report):
    os._exit(1)
