"""Whose turn it is. These tests play the workers' part themselves, so they start no process."""

import pytest

from sdhc import cache
from sdhc.errors import InputError
from sdhc.execution.comparing import compare_configs
from sdhc.progress import ignore_progress
from sdhc.runs.request import Request
from sdhc.runs.run import Failure
from sdhc_ui.background import fair_queue
from sdhc_ui.background.fair_queue import FairQueue
from sdhc_ui.background.ticket import TicketState
from sdhc_ui.background.work_items import Call, Priority, Training, run_bundle


@pytest.fixture
def queue():
    return FairQueue(cores=2)


def calls(*keys, priority=Priority.INTERACTIVE):
    return [Call(key, print, priority=priority) for key in keys]


def training(sigma, **options):
    request = Request(sigma=sigma, methods="base,a-cmi", options={"steps": 20, **options})
    return Training(tuple(request.configs()), "cpu", Priority.INTERACTIVE)


def take(queue):
    """What one free worker gets. It waits no longer than the queue does between two looks at its workers."""
    looks = iter([True, False])
    return queue.take(is_alive=lambda: next(looks))


def finish_next(queue, size=0):
    (ticket,) = take(queue)
    queue.finish(ticket, "result", size)
    return ticket.key


def test_work_that_a_visitor_asked_for_first_has_no_time_limit_once_the_host_wants_it(queue):
    (ticket,) = queue.submit("visitor", "a", calls("shared"), time_limit=300)
    queue.submit("host", "a", calls("shared"))
    assert ticket.time_limit == float("inf")


def test_owners_take_turns_and_see_their_places(queue):
    spare = queue.submit("idler", "a", calls("spare", priority=Priority.WHEN_IDLE))
    many = queue.submit("greedy", "a", calls("greedy 1", "greedy 2", "greedy 3"))
    single = queue.submit("modest", "a", calls("modest"))
    assert [queue.place_in_line(tickets) for tickets in (many, single, spare)] == [1, 2, 5]
    assert [finish_next(queue) for _ in range(5)] == ["greedy 1", "modest", "greedy 2", "greedy 3", "spare"]


def test_equal_work_has_one_ticket_that_lives_while_anyone_wants_it(queue):
    shared, lonely = queue.submit("one", "a", calls("shared", "lonely"))
    assert queue.submit("two", "a", calls("shared")) == [shared]
    queue.submit("one", "a", calls("later"))
    assert lonely.state is TicketState.DROPPED
    assert [finish_next(queue) for _ in range(2)] == ["shared", "later"]
    assert queue.submit("three", "a", calls("shared")) == [shared]
    assert queue.line() == []


def test_long_work_gets_every_core_and_still_leaves_a_worker_for_quick_work(queue):
    works = calls("long 1", "long 2", "long 3", priority=Priority.LONG_RUNNING)
    queue.submit("one", "a", works[:1])
    assert queue.worker_count == 2
    first, second, third = queue.submit("one", "a", works)
    assert queue.worker_count == 3
    assert take(queue) + take(queue) == [first, second]
    quick = queue.submit("two", "a", calls("quick"))
    assert take(queue) == quick
    queue.finish(first, None, 0)
    assert take(queue) == [third]


def test_a_full_queue_first_drops_the_work_of_those_who_left_and_then_refuses(queue, monkeypatch):
    monkeypatch.setattr(fair_queue, "MAX_TICKETS", 1)
    (left,) = queue.submit("gone", "a", calls("left"))
    queue.leave("gone")
    assert left.state is TicketState.WAITING
    kept = queue.submit("one", "a", calls("kept"))
    assert left.state is TicketState.DROPPED
    with pytest.raises(InputError, match="no room"):
        queue.submit("two", "a", calls("refused"))
    assert queue.line() == kept


def test_results_are_bounded_and_one_that_is_too_large_still_reaches_its_owner(queue):
    for key, share in (("old", 0.6), ("new", 0.6), ("huge", 2)):
        (ticket,) = queue.submit("one", "a", calls(key))
        finish_next(queue, size=int(share * fair_queue.MAX_RESULT_BYTES))
        assert ticket.result == "result"
    assert [key for key in ("old", "new", "huge") if queue.find(key)] == ["new"]


def test_cancel_leaves_the_training_of_an_earlier_click(queue):
    current, earlier = queue.submit("me", "slot", calls("current", "earlier"))
    for _ in range(2):
        queue.cancel("me", "slot", {"current"})
    assert (current.state, earlier.state) == (TicketState.DROPPED, TicketState.WAITING)


def test_try_again_restarts_the_failed_work_once_and_leaves_the_rest(queue):
    failed, other = queue.submit("me", "slot", calls("failed", "other"))
    queue.fail(failed, "It broke.")
    queue.retry("me", "slot", [failed], time_limit=1)
    restarted = queue.find("failed")
    queue.retry("me", "slot", [failed], time_limit=1)
    assert queue.held("me", "slot") == [restarted, other]
    assert restarted.state is other.state is TicketState.WAITING


def test_waiting_runs_share_a_stack_and_only_the_store_keeps_them(queue):
    low_noise, high_noise, diverging = works = [training(0.1), training(0.7), training(0.3, rate=1e38)]
    tickets = [queue.submit(f"student {number}", "a", [work])[0] for number, work in enumerate(works)]
    assert take(queue) == tickets
    for ticket, result in zip(tickets, run_bundle(works, ignore_progress), strict=True):
        queue.finish(ticket, result, 0)

    assert not any(queue.find(work.key) for work in works)
    assert [len(ticket.result) for ticket in tickets] == [0, 0, 2]
    assert [type(outcome) for outcome in diverging.outcomes(tickets[-1].result).values()] == [Failure, Failure]
    for work in (low_noise, high_noise):
        for alone in compare_configs(work.configs, "cpu", cache=False).runs:
            stacked = work.outcomes()[alone.config.key]
            assert stacked.scores["test1"] == pytest.approx(alone.scores["test1"], abs=0.005)


def test_runs_that_the_store_cannot_keep_come_back_as_the_result(monkeypatch):
    monkeypatch.setattr(cache, "write", lambda contents: None)
    work = training(0.45)
    (result,) = run_bundle([work], ignore_progress)
    assert [run.config for run in work.outcomes(result).values() if run.weights] == list(work.configs)
