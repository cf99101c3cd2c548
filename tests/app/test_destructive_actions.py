"""Cancel, Try again, Delete, Restore and Erase act on what they named, however often they are called."""

from dataclasses import replace

import pytest
from sdhc_ui.background.requests import Call

from sdhc.execution import store
from sdhc.runs.request import Request
from sdhc_ui import saved_runs
from sdhc_ui.background import work
from sdhc_ui.background.fair_queue import Queue


@pytest.fixture
def queue(monkeypatch):
    """A queue with no workers, in which jobs wait for ever."""
    monkeypatch.setattr(Queue, "_add_worker", lambda self: None)
    return Queue()


def test_cancel_leaves_the_training_of_an_earlier_click(queue):
    shown, earlier = queue.submit("me", "slot", [Call("shown", print), Call("earlier", print)])
    for _ in range(2):
        work.cancel(queue, "me", "slot", {"shown"})
    assert (shown.state, earlier.state) == ("dropped", "waiting")


def test_try_again_restarts_the_failed_job_once_and_leaves_the_others(queue):
    failed, other = queue.submit("me", "slot", [Call("failed", print), Call("other", print)])
    queue._end(failed, "failed", "It broke.")
    work.retry(queue, "me", "slot", [failed], seconds=1)
    restarted = queue.find("failed")
    work.retry(queue, "me", "slot", [failed], seconds=1)
    assert queue.held("me", "slot") == [restarted, other]
    assert (restarted.state, other.state) == ("waiting", "waiting")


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
