"""Real worker processes: their results, failures, cancelling and deaths."""

import time

import pytest

from sdhc_ui.background import worker_pool
from sdhc_ui.background.fair_queue import FairQueue
from sdhc_ui.background.ticket import TicketState
from sdhc_ui.background.work_items import Call, Priority
from sdhc_ui.background.worker_pool import WorkerPool
from tests import queue_jobs

PATIENCE = 300


@pytest.fixture(scope="module")
def queue():
    return FairQueue(cores=1)


@pytest.fixture(scope="module", autouse=True)
def pool(queue):
    pool = WorkerPool(queue)
    yield pool
    pool.close()


def submit(queue, function, time_limit=PATIENCE):
    work = Call(function.__name__, function, priority=Priority.INTERACTIVE)
    (ticket,) = queue.submit("owner", "slot", [work], time_limit)
    return ticket


def run(queue, function):
    ticket = submit(queue, function)
    assert ticket.ended.wait(PATIENCE)
    return ticket


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_cancelling_stops_running_work_and_keeps_its_worker_which_has_one_thread(queue, pool):
    endless = submit(queue, queue_jobs.report_for_ever)
    wait_until(lambda: endless.progress.activity == "Still going")
    pids = pool.pids
    queue.cancel("owner", "slot", {endless.key})
    assert run(queue, queue_jobs.count_threads).result == 1
    assert pool.pids == pids


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (queue_jobs.refuse, "Choose another."),
        (queue_jobs.crash, "failed with KeyError"),
        (lambda on_progress: 0, "cannot be sent"),
    ],
)
def test_a_failure_is_a_message_and_is_not_remembered(queue, function, message):
    ticket = run(queue, function)
    assert ticket.state is TicketState.FAILED
    assert message in ticket.error and "private" not in ticket.error
    assert queue.find(ticket.key) is None


def test_work_that_kills_a_worker_is_tried_on_a_new_one_and_then_fails(queue):
    ticket = run(queue, queue_jobs.die)
    assert (ticket.error, ticket.worker_deaths) == (worker_pool.DIED, 2)


def test_overdue_work_that_will_not_stop_loses_its_worker(queue, pool, monkeypatch):
    monkeypatch.setattr(worker_pool, "STOP_SECONDS", 0.1)
    ticket = submit(queue, queue_jobs.ignore_cancelling, time_limit=0.5)
    wait_until(lambda: ticket.state is not TicketState.WAITING)
    pids = pool.pids
    wait_until(lambda: ticket.error == worker_pool.OVERDUE)
    wait_until(lambda: pool.pids != pids)
