import errno
import hashlib
import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import safetensors.torch
import torch

import sdhc
from sdhc import cache
from sdhc.execution import comparing, store
from sdhc.execution.executor import Resources, execute
from sdhc.execution.run_folder import RunFolder, name_of
from sdhc.execution.tasks import Need, Task
from sdhc.runs import checkpoint
from sdhc.runs.run import dataset

SETTINGS = {"methods": "base,sd-hc", "options": {"steps": 8}}
WRITER = """
import os, sys
from pathlib import Path
from sdhc.paths import write_atomically
path, content = Path(sys.argv[1]), Path(sys.argv[2]).read_bytes()
if sys.argv[3] == "die":
    os.fsync = lambda _: os._exit(9)
for _ in range(150):
    write_atomically(path, content)
"""


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("SDHC_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="module")
def runs():
    return sdhc.compare(cache=False, **SETTINGS).runs


def trained(**settings):
    """A comparison, and whether it had to train."""
    reports = []
    return sdhc.compare(on_progress=reports.append, **SETTINGS | settings), bool(reports)


def with_header(content, **changes):
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])["__metadata__"]
    return safetensors.torch.save(safetensors.torch.load(content), header | changes)


def writer(path, source, fate="live"):
    return subprocess.Popen([sys.executable, "-c", WRITER, path, source, fate], cwd=Path(sdhc.__file__).parents[1])


def test_a_saved_run_opens_whole(runs, tmp_path):
    run = runs[1]
    opened = sdhc.load(sdhc.save(run, tmp_path / "new folder" / "run.safetensors"))
    assert (opened.config, opened.scores, opened.details) == (run.config, run.scores, run.details)
    torch.testing.assert_close((opened.weights, opened.arrays), (run.weights, run.arrays), atol=0, rtol=0)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: b"", "damaged"),
        (lambda content: content[:100], "damaged"),
        (lambda content: content[:-1], "damaged"),
        (lambda content: content[:-1] + bytes([content[-1] ^ 1]), "damaged"),
        (lambda content: content.replace(b"test3", b"test4"), "damaged"),
        (lambda content: b"\xff" * 64, "damaged"),
        (lambda content: safetensors.torch.save({"weight": torch.ones(2)}), "not an SD-HC run"),
        (lambda content: with_header(content, sdhc_format="2"), "format 2.*Upgrade"),
    ],
)
def test_a_bad_checkpoint_gets_one_clear_message(runs, tmp_path, damage, message):
    path = tmp_path / "run.safetensors"
    path.write_bytes(damage(checkpoint.to_bytes(runs[0])))
    with pytest.raises(sdhc.InputError, match=message):
        sdhc.load(path)


def test_the_cache_answers_only_for_the_same_config():
    assert [trained()[1], trained()[1], trained(sigma=0.21)[1], trained(cache=False)[1]] == [True, False, True, True]
    assert not trained(methods="base", modes=5, discovery="ae")[1], "BASE ignores modes, so it is the same run"


@pytest.mark.parametrize("damage", ["swap", "truncate", "empty", "index"])
def test_a_spoilt_cache_is_retrained_and_never_served(damage):
    settings = {"options": {"steps": 8, "encoder": "mlp"}}  # Large enough for each run to have a file of its own.
    expected = [run.scores["test3"] for run in trained(**settings)[0].runs]
    files = list(cache.folder().rglob("*.val"))
    assert len(files) == 2
    if damage == "index":
        (cache.folder() / "cache.db").write_bytes(b"not a database" * 100)
    else:
        contents = [file.read_bytes() for file in files]
        for file, content in zip(files, reversed(contents), strict=True):
            file.write_bytes({"swap": content, "truncate": content[:500], "empty": b""}[damage])
    result, retrained = trained(**settings)
    assert retrained and [run.scores["test3"] for run in result.runs] == expected
    assert not trained(**settings)[1], "the cache works again"


def test_the_cache_drops_what_lay_unused_longest_and_saved_runs_are_not_touched(runs, monkeypatch):
    kept = store.saved().keep(runs[0])
    monkeypatch.setattr(cache, "MAX_BYTES", 3_000_000)
    keys = [f"entry {number}" for number in range(60)]
    for key in keys:
        cache.write({key: bytes(100_000)})
        cache.read(keys[:1])
    left = cache.read(keys)
    assert len(left) <= 30 and keys[0] in left and keys[1] not in left and keys[-1] in left
    assert sdhc.load(kept).scores == runs[0].scores


def test_a_cache_that_cannot_be_written_costs_only_the_caching(tmp_path, caplog):
    (tmp_path / "home").write_text("a file, where the folder should be")
    assert [len(trained()[0].runs), trained()[1]] == [2, True]
    assert caplog.text.count("Could not use the cache") == 1


def test_a_run_from_memory_is_never_cached_for_its_config(runs):
    config = runs[0].config
    execute([Task(config, data=dataset(config.data, seed=99))], Resources(workers=1))
    assert store.find_run(config) is None


def test_only_a_run_with_weights_answers_a_need_for_them():
    (config,) = sdhc.Request(methods="base", seeds=1).configs()
    assert store.find_run(config).scores and not store.find_run(config).weights
    assert store.find_run(config, Need.WEIGHTS) is None
    assert store.find_run(config, Need.SCORES) is None, "a study trains its own"


def test_a_cancelled_comparison_keeps_its_finished_batches(monkeypatch):
    def cancel_halfway(progress):
        if progress.share > 0.6:
            raise KeyboardInterrupt

    monkeypatch.setattr(comparing, "MAX_BATCH_RUNS", 2)
    with pytest.raises(KeyboardInterrupt):
        sdhc.compare(seeds=[0, 1], on_progress=cancel_halfway, **SETTINGS)
    assert [trained(seeds=0)[1], trained(seeds=1)[1]] == [False, True]


def test_saving_a_run_again_gives_the_same_file(runs, tmp_path):
    folder = RunFolder(tmp_path / "kept")
    first = folder.keep(runs[1])
    content = first.read_bytes()
    reordered = replace(runs[1], scores=dict(reversed(runs[1].scores.items())))
    retrained = sdhc.compare(cache=False, **SETTINGS).runs[1]
    assert retrained.scores["seconds"] != runs[1].scores["seconds"]
    assert {folder.keep(run) for run in (runs[1], sdhc.load(first), reordered, retrained)} == {first}
    assert folder.files() == [first] and first.read_bytes() == content


def test_runs_that_differ_in_anything_but_their_timing_are_all_kept(runs, tmp_path):
    run = runs[1]
    variants = [
        run,
        replace(run, config=run.config.replace(seed=1)),
        replace(run, scores=run.scores | {"test3": 0.123}),
        replace(run, details=run.details | {"steps": 9}),
        replace(run, extras={"classes": ["a", "b"]}),
        replace(run, weights=run.weights | {"centre": run.weights["centre"] + 1}),
        replace(run, weights=run.weights | {"centre": run.weights["centre"][None]}),
        replace(run, arrays={}),
    ]
    folder = RunFolder(tmp_path / "kept")
    assert len({folder.keep(variant) for variant in variants}) == len(folder.files()) == len(variants)


def test_a_runs_name_is_the_same_after_it_is_stored(runs):
    run = replace(runs[0], extras={"by number": {2: (1, 2), 10: None}})
    assert name_of(checkpoint.from_bytes(checkpoint.to_bytes(run))) == name_of(run)


@pytest.mark.parametrize("kind", ["points", "digits", "table", "scores-only"])
def test_a_run_that_was_named_by_its_bytes_keeps_that_name(kind, tmp_path):
    content = (Path(__file__).parents[1] / "fixtures" / "format-1" / f"{kind}.safetensors").read_bytes()
    old = tmp_path / f"{hashlib.sha256(content).hexdigest()[:20]}.safetensors"
    old.write_bytes(content)
    assert RunFolder(tmp_path).keep(checkpoint.from_bytes(content)) == old
    assert RunFolder(tmp_path).files() == [old]


def test_saving_a_run_again_mends_its_damaged_file(runs):
    path = store.saved().keep(runs[0])
    path.write_bytes(path.read_bytes()[:-1])
    assert store.saved().keep(runs[0]) == path and sdhc.load(path).scores == runs[0].scores


def test_a_full_disk_loses_neither_the_result_nor_the_old_file(runs, tmp_path, monkeypatch):
    path = sdhc.save(runs[0], tmp_path / "runs" / "run.safetensors")

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(sdhc.InputError, match="No space left"):
        sdhc.save(runs[1], path)
    assert list(path.parent.iterdir()) == [path] and sdhc.load(path).config.method == "base"
    assert len(trained()[0].runs) == 2


def test_a_process_killed_while_saving_leaves_the_old_run(runs, tmp_path):
    path, newer = sdhc.save(runs[0], tmp_path / "runs" / "run.safetensors"), sdhc.save(runs[1], tmp_path / "newer")
    assert writer(path, newer, "die").wait() == 9
    assert RunFolder(path.parent).files() == [path] and sdhc.load(path).config.method == "base"


def test_two_processes_writing_one_run_never_show_a_reader_half_of_it(runs, tmp_path):
    path = sdhc.save(runs[0], tmp_path / "run.safetensors")
    writers = [writer(path, sdhc.save(run, tmp_path / run.config.method)) for run in runs]
    while any(process.poll() is None for process in writers):
        assert sdhc.load(path).config.method in ("base", "sd-hc")
    assert [process.returncode for process in writers] == [0, 0]
