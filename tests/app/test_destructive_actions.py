"""Delete, Restore and Erase act on what they named, however often they are called."""

from dataclasses import replace

import pytest

from sdhc.execution import store
from sdhc.runs.request import Request
from sdhc_ui.saving import saved_runs


@pytest.mark.parametrize("kind", [saved_runs.HostRuns, saved_runs.VisitorRuns])
def test_a_run_leaves_for_good_only_by_being_erased_from_the_trash(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("SDHC_HOME", str(tmp_path))
    run = store.find_run(Request(methods="base").configs()[0])
    own = kind()
    first = own.keep(run)
    second = own.keep(replace(run, extras={"note": "another"}))

    def after_twice(change, subject):
        change(subject)
        change(subject)
        return set(own.saved()), set(own.trash())

    assert after_twice(own.delete, first) == ({second}, {first})
    assert after_twice(own.restore, first) == ({first, second}, set())
    assert after_twice(own.delete, first) == ({second}, {first})
    assert after_twice(own.keep, run) == ({first, second}, set())
    assert after_twice(own.delete, first) == ({second}, {first})
    assert after_twice(own.erase, [first, second]) == ({second}, set())
    assert after_twice(own.restore, first) == ({second}, set())
