"""Input past each limit, with little memory to spare, and tables with next to nothing in them."""

import gzip
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sdhc

CAPPED = """
import json, resource, sys, psutil, sdhc, sdhc.auditing, sdhc.studies.sweeping
from sdhc.errors import memory_explained

resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + 700 * 10**6,) * 2)
said = {}
for call in sys.argv[1:]:
    try:
        with memory_explained():
            eval(call)
    except sdhc.InputError as error:
        said[call] = str(error)
print(json.dumps(said))
"""
TABLES = {
    "rows.csv": (lambda: b"a,t,n\n" + b"1,x,p\n" * 5_000_001, "the limit is 5,000,000"),
    "columns.csv": (lambda: (b"1," * 10_001 + b"1\n") * 3, "the limit is 10,000"),
    "cells.csv": (lambda: (b"1," * 999 + b"1\n") * 30_002, "the limit is 30,000,000"),
    "packed.csv.gz": (lambda: gzip.compress(b"1,x,p\n" * 2_000_000) * 500, "limit of 500 MB"),
    "classes.csv": (lambda: noise(3000).assign(t=np.arange(3000) % 201).to_csv().encode(), "the limit is 200"),
    "values.csv": (
        lambda: noise(3000).assign(n=[f"site {row % 201}" for row in range(3000)]).to_csv().encode(),
        "the limit is 200",
    ),
}
CALLS = {
    **{f"sdhc.audit('{name}', 't', 'n')": cause for name, (_, cause) in TABLES.items()},
    "sdhc.audit('large.csv', 't', 'n')": "limit of 500 MB",
    "sdhc.load('large.csv')": "over 500 MB",
    "sdhc.compare(seeds=range(2**32))": "at most 10,000 runs",
    "sdhc.sweep({'mode_weight': range(10**12)})": "at most 100,000 runs",
    "sdhc.compare(methods='hfs', seeds=0, device='cpu', options={'encoder': 'mlp', 'batch': 4096}, data='toy4')": (
        "ran out of memory"
    ),
}


def noise(rows=200):
    rng = np.random.default_rng(0)
    features = {"a": rng.normal(size=rows), "b": rng.normal(size=rows)}
    return pd.DataFrame({**features, "t": np.resize(["x", "y"], rows), "n": np.resize(["p", "p", "q", "q"], rows)})


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, (content, _) in TABLES.items():
        (folder / name).write_bytes(content())
    with (folder / "large.csv").open("wb") as file:
        file.truncate(2 * 10**9)
    return json.loads(subprocess.check_output([sys.executable, "-c", CAPPED, *CALLS], cwd=folder))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's data")
@pytest.mark.parametrize("call", CALLS)
def test_input_past_a_limit_gets_its_message_under_a_memory_cap(said, call):
    assert CALLS[call] in said[call]


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (noise(1), "only the value 'x'"),
        (noise().assign(t="x"), "The target 't' has only the value 'x'"),
        (noise().assign(n="p"), "The nuisance 'n' has only the value 'p'"),
        (noise().assign(a=1, b=2), "only one value"),
        (noise().assign(a=np.inf, b=np.nan), "No column is left"),
    ],
)
def test_a_table_with_nothing_to_learn_says_why(frame, cause):
    with pytest.raises(sdhc.InputError, match=cause):
        sdhc.audit(frame, "t", "n")


@pytest.fixture
def brief_training():
    table = sdhc.DATASETS["table"]
    # dict.update, unlike an assignment, does not mark the row as a plug-in's.
    sdhc.DATASETS.update(table=replace(table, quick=table.quick.replace(steps=20)))
    yield
    sdhc.DATASETS.update(table=table)


def test_wild_and_constant_columns_leave_the_useful_one_in_charge(brief_training):
    frame = noise(400)
    wild = {"infinite": np.where(frame.index % 3, np.inf, frame["b"]), "huge": frame["b"] * 1e307, "constant": 7}
    frame = frame.assign(a=frame["a"] + 4 * (frame["t"] == "y"), b=frame["b"] * 1e-310, **wild)
    result = sdhc.audit(frame, "t", "n")
    rows = sdhc.predict(result.model, frame)
    assert (result.verdict, result.prepared.set_aside) == ("none", {"constant": "only one value"})
    assert (rows["prediction"] == frame["t"]).mean() > 0.95 and rows["probability"].between(0.5, 1).all()
