import json
import os
import shlex
import subprocess
import sys
from types import SimpleNamespace

import pytest

import sdhc
from sdhc.cli import main
from sdhc.paths import BUNDLE

UNNEEDED_IMPORTS = {
    "--help": {"torch"},
    "compare": {"sklearn", "scipy.stats"},
    "compare --no-cache --set steps=2": {"sympy"},
}


def run(capsys, command):
    with pytest.raises(SystemExit) as stopped:
        main(shlex.split(command))
    return stopped.value.code, *capsys.readouterr()


def test_json_is_one_object_with_a_row_for_each_run(capsys):
    status, out, _ = run(capsys, "compare --methods BASE,sd-hc --seeds 3,4 --set steps=30 --no-cache --json")
    result = json.loads(out)
    assert status == 0 and result["seconds"] > 0
    rows = [(row["method"], row["seed"], row["ari"] is None) for row in result["runs"]]
    assert rows == [("base", 3, True), ("base", 4, True), ("sd-hc", 3, False), ("sd-hc", 4, False)]


def test_the_table_gives_the_scores_and_saved_runs_open(capsys, tmp_path):
    status, out, _ = run(capsys, f"compare --methods sd-hc-plus --set steps=30 --save '{tmp_path}'")
    (saved,) = map(sdhc.load, tmp_path.iterdir())
    assert status == 0 and "cell-wise" in out and f"{100 * saved.scores['test3']:.1f}" in out


def test_a_requests_command_and_python_give_its_runs(capsys):
    table = [[0.7, 0.3]] * 3 + [[0.25, 0.75]] * 3
    request = sdhc.Request(table=table, sigma=0.3, methods="sd-hc", seeds=(5, 6), modes="auto", options={"steps": 20})
    from_python = eval(request.python().split("\n")[-1])
    from_command = json.loads(run(capsys, request.command().removeprefix("sdhc") + " --json")[1])
    assert [trained.config for trained in from_python.runs] == request.configs()
    assert from_command["runs"] == [trained.record() for trained in from_python.runs]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--sigma -1", "sigma must be from 0 to 1"),
        ("--sigma nan", "finite"),
        ("--data cmnist --sigma 1", "sigma must be from 0 to 0.9"),
        ("--cor-h 0.5", "cor_h must be from 0 to 0.41"),
        ("--cor-h 0.1 --table 1,0", "not both"),
        ("--table 0.5,0.6/1,0", "6 rows of 2 probabilities"),
        ("--modes 0", "modes cannot be '0'"),
        ("--modes many", "'auto'"),
        ("--mode-labels 2", "less than or equal to 1"),
        ("--seeds 1,x", "seeds cannot be 'x'"),
        ("--seeds -1", "greater than or equal to 0"),
        ("--methods magic", "no method 'magic'. Choose from base"),
        ("--methods ,", "at least 1"),
        ("--data iris", "no data set 'iris'"),
        ("--discovery luck", "no discovery 'luck'"),
        ("--schedule slow", "'quick' or 'paper'"),
        ("--device abacus", "no device 'abacus'"),
        ("--folds 1", "no folds"),
        ("--source here", "Toy has no source"),
        ("--data cmnist --source nowhere", "holds no train-images"),
        ("--data cfashion", "needs a source"),
        ("--set colour=red", "no setting 'colour'"),
        ("--set steps", "NAME=VALUE"),
        ("--set encoder=mlp-pooled", "cannot read"),
        ("--set encoder=activity-cnn", "cannot read"),
        ("--plugin nowhere.py", "not a Python file"),
        ("--methods sd-hc-t --set mode_weight=1e300 --set steps=3", "diverged"),
        ("--methods base --set rate=1e300 --set steps=6", "diverged"),
    ],
)
def test_bad_input_exits_with_status_2_and_one_line_that_names_the_cause(capsys, flags, cause):
    status, _, error = run(capsys, f"compare {flags}")
    assert status == 2 and cause in error and error.count("\n") == 1


def test_the_list_names_every_method(capsys):
    assert set(sdhc.METHODS) <= set(run(capsys, "list")[1].split())


@pytest.fixture(scope="module")
def fresh_process(tmp_path_factory):
    """The modules that are loaded after each command in turn, and stderr. One process serves all, as torch is slow."""
    report = tmp_path_factory.mktemp("imports") / "modules.json"
    script = f"""
import json, pathlib, sys
from sdhc.cli import main
modules = {{}}
for command in {list(UNNEEDED_IMPORTS)!r}:
    try:
        main(command.split())
    except SystemExit as stopped:
        assert stopped.code == 0
    modules[command] = list(sys.modules)
pathlib.Path(sys.argv[1]).write_text(json.dumps(modules))
"""
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    environment |= {"OMP_NUM_THREADS": "1", "OMP_DISPLAY_ENV": "verbose"}
    words = [sys.executable, "-c", script, report]
    finished = subprocess.run(words, cwd=BUNDLE, env=environment, capture_output=True, check=True)
    return SimpleNamespace(modules=json.loads(report.read_text()), stderr=finished.stderr)


@pytest.mark.parametrize(("command", "unneeded"), UNNEEDED_IMPORTS.items())
def test_a_command_imports_nothing_slow_that_it_does_not_use(fresh_process, command, unneeded):
    assert unneeded & set(fresh_process.modules[command]) == set()


@pytest.mark.skipif(sys.platform != "linux", reason="the setting is GNU OpenMP's")
def test_a_commands_threads_give_up_a_busy_core_soon(fresh_process):
    assert b"GOMP_SPINCOUNT = '1000'" in fresh_process.stderr


def test_output_survives_a_pipe_that_has_no_greek_letters():
    words = [sys.executable, "-m", "sdhc", "compare", "--help"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert b"Noise level (?)" in subprocess.check_output(words, cwd=BUNDLE, env=environment)
