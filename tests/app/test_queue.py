import contextlib
import time

import psutil
import pytest
from sdhc_ui.background.requests import Call, Pace, Training

from sdhc.errors import InputError
from sdhc.execution.comparing import compare_configs
from sdhc.runs.request import Request
from sdhc_ui.background import fair_queue as queues
from sdhc_ui.background.fair_queue import Queue
from tests import queue_jobs

PATIENCE = 300


@pytest.fixture(scope="module")
def queue():
    made = Queue(workers=2)
    yield made
    made.close()


def call(function, *arguments, pace=Pace.QUICK):
    return Call(f"{function.__name__}{arguments}", function, arguments, pace)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def ended(*jobs):
    assert all(job.ended.wait(PATIENCE) for job in jobs)
    return jobs[0]


@pytest.fixture
def release(queue, tmp_path):
    """Holds both workers. Calling it frees one, so that what waits runs one at a time."""
    gates = [tmp_path / "first", tmp_path / "second"]
    jobs = queue.submit("holder", "gates", [call(queue_jobs.gated, gate) for gate in gates])
    until(lambda: all(job.activity == "At the gate" for job in jobs))
    yield gates[0].touch
    queue.cancel("holder", "gates")


def test_owners_take_turns_and_see_their_places(queue, release, tmp_path):
    log = tmp_path / "log"
    spare = queue.submit("idler", "a", [call(queue_jobs.logged, log, "spare", pace=Pace.SPARE)])
    many = queue.submit("greedy", "a", [call(queue_jobs.logged, log, f"greedy{at}") for at in range(3)])
    one = queue.submit("modest", "a", [call(queue_jobs.logged, log, "modest")])
    assert [queue.place(jobs) for jobs in (many, one, spare)] == [1, 2, 5]
    release()
    assert ended(*many, *one, *spare).result == 1, "a worker has one thread"
    assert log.read_text().split() == ["greedy0", "modest", "greedy1", "greedy2", "spare"]


def test_equal_work_is_one_job_that_lives_while_anyone_wants_it(queue, release, tmp_path):
    log = tmp_path / "log"
    shared, lonely, later = (call(queue_jobs.logged, log, name) for name in ("shared", "lonely", "later"))
    first, dropped = queue.submit("one", "a", [shared, lonely])
    assert queue.submit("two", "a", [shared]) == [first]
    (last,) = queue.submit("one", "a", [later])
    release()
    ended(first, last)
    assert dropped.state == "dropped"
    assert queue.submit("three", "a", [shared]) == [first]
    assert sorted(log.read_text().split()) == ["later", "shared"]


def test_cancelling_stops_running_work_and_keeps_its_worker(queue, release, tmp_path):
    pids = queue.pids
    queue.cancel("holder", "gates")
    assert ended(*queue.submit("one", "a", [call(queue_jobs.logged, tmp_path / "log", "x")])).state == "done"
    assert queue.pids == pids


def test_slow_work_gets_every_core_and_still_leaves_a_worker_for_quick_work(tmp_path):
    with contextlib.closing(Queue(workers=2)) as queue:
        works = [call(queue_jobs.gated, tmp_path / "gate", at, pace=Pace.SLOW) for at in (1, 2, 3)]
        queue.submit("one", "a", works[:1])
        assert queue.size == 2
        slow = queue.submit("one", "a", works)
        until(lambda: slow[1].state == "running")
        ended(*queue.submit("two", "a", [call(queue_jobs.logged, tmp_path / "log", "x")]))
        assert [job.state for job in slow] == ["running", "running", "waiting"]
        (tmp_path / "gate").touch()
        ended(*slow)
        assert ([job.result for job in slow], queue.size) == ([1, 2, 3], 3)


def test_a_full_queue_first_drops_the_work_of_those_who_left_and_then_refuses(queue, release, tmp_path, monkeypatch):
    monkeypatch.setattr(queues, "MAX_WAITING", 3)
    works = [call(queue_jobs.logged, tmp_path / "log", at) for at in range(3)]
    (left,) = queue.submit("gone", "a", works[:1])
    queue.leave("gone")
    assert left.state == "waiting"
    (kept,) = queue.submit("one", "a", works[1:2])
    assert left.state == "dropped"
    with pytest.raises(InputError, match="no room"):
        queue.submit("two", "a", works[2:])
    release()
    assert ended(kept).state == "done"


def test_results_are_bounded(queue, tmp_path, monkeypatch):
    monkeypatch.setattr(queues, "RESULT_BYTES", 45_000)
    works = [call(queue_jobs.gated, tmp_path, letter * 10_000) for letter in "ab"]
    for work in works:
        ended(*queue.submit("one", "a", [work]))
    assert [queue.find(work.key) is not None for work in works] == [False, True]


def training(sigma, **options):
    request = Request(sigma=sigma, methods="base,a-cmi", options={"steps": 20, **options})
    return Training(tuple(request.configs()), "cpu", Pace.QUICK)


def test_waiting_runs_share_a_stack_and_each_owner_gets_their_own(queue, release):
    works = [training(0.1), training(0.7), training(0.3, rate=1e38)]
    jobs = [queue.submit(f"student {at}", "a", [work])[0] for at, work in enumerate(works)]
    release()
    ended(*jobs)
    assert len({job.result.seconds for job in jobs}) == 1
    for work, job in zip(works[:2], jobs, strict=False):
        alone = compare_configs(work.configs, "cpu", cache=False).runs
        assert [run.config for run in job.result.runs] == list(work.configs)
        assert [run.scores["test1"] for run in job.result.runs] == pytest.approx(
            [run.scores["test1"] for run in alone], abs=0.005
        )
    assert [len(job.result.failures) for job in jobs] == [0, 0, 2]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (queue_jobs.refuse, "Choose another."),
        (queue_jobs.crash, "failed with KeyError"),
        (lambda report: 0, "cannot be sent"),
    ],
)
def test_a_failure_is_a_message_and_is_not_remembered(queue, function, message):
    job = ended(*queue.submit("one", "a", [work := call(function)]))
    assert job.state == "failed" and message in job.error and "private" not in job.error
    assert queue.find(work.key) is None


def test_a_killed_workers_job_is_run_again(queue, release, tmp_path):
    jobs, killed = queue.held("holder", "gates"), queue.pids[0]
    psutil.Process(killed).kill()
    until(lambda: any(job.deaths for job in jobs))
    release()
    (tmp_path / "second").touch()
    ended(*jobs)
    assert [job.state for job in jobs] == ["done", "done"]
    until(lambda: killed not in queue.pids)


def test_overdue_work_that_will_not_stop_loses_its_worker(queue, monkeypatch):
    monkeypatch.setattr(queues, "STOP_SECONDS", 0.1)
    pids = queue.pids
    assert ended(*queue.submit("one", "a", [call(queue_jobs.deaf)], seconds=0.1)).error == queues.OVERDUE
    until(lambda: queue.pids != pids)


def test_work_that_kills_two_workers_fails(queue):
    assert ended(*queue.submit("one", "a", [call(queue_jobs.die)])).error == queues.DIED
