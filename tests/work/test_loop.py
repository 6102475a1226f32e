"""The worker loop's promises, on a real Redis and real processes."""

import signal
import time

import pytest

from mindframes_shared.bus.client import MAX_PROVISIONAL, job_key, queue_key
from mindframes_shared.contracts import codec
from tests.stack import until
from tests.work.toy import Blip, Item, Task
from tests.work.toys import Toys

TASKS = queue_key("tasks")


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """Two workers that no test harms."""
    with Toys(tmp_path_factory.mktemp("pair"), "toy-1", "toy-2") as toys:
        until(lambda: all(toys.log(name) for name in toys.names))
        yield toys


@pytest.fixture
def toys(tmp_path):
    """No worker yet."""
    with Toys(tmp_path) as toys:
        yield toys


def test_work_that_outlasts_its_lease_runs_once_and_shows_its_progress(pair):
    pair.submit(Task(job_id="slow", seconds=2.5))
    assert until(lambda: 0.2 < (state := pair.state("slow")).progress < 1 and state).running
    pair.result("slow")
    assert len(pair.calls("slow")) == 1


def test_parts_are_shared_out_and_joined_once_and_leave_nothing(pair):
    pair.submit(Task(job_id="split", n_parts=40))
    assert pair.result("split") == sum(range(40))
    until(lambda: pair.redis.xlen(TASKS) == 0)
    assert (len(pair.calls("split", "share")), len(pair.calls("split", "join"))) == (40, 1)
    assert set(pair.calls("split", "share")) == {"toy-1", "toy-2"}
    assert not list(pair.storage.job("split").glob("part-*"))
    assert pair.redis.xpending(TASKS, "workers")["pending"] == 0


def test_a_job_delivered_twice_is_joined_once(pair):
    task = Task(job_id="twice", n_parts=10)
    pair.submit(task)
    pair.on_bus(lambda bus: bus.send(task))
    assert pair.result("twice") == sum(range(10))
    pair.on_bus(lambda bus: bus.send(task))  # and once more, when it is done
    until(lambda: pair.redis.xlen(TASKS) == 0)
    assert (len(pair.calls("twice")), len(pair.calls("twice", "join"))) == (2, 1)


def test_a_fault_gets_three_attempts_and_bad_input_gets_one(pair):
    pair.submit(
        Task(job_id="flaky", fault="raise", n_faults=2),
        Task(job_id="broken", fault="raise"),
        Task(job_id="bad", fault="refuse"),
    )
    broken, bad = pair.failure("broken"), pair.failure("bad")
    assert (broken.error, broken.retryable) == ("This failed 3 times, last with ValueError: as told", True)
    assert (bad.error, bad.retryable) == ("as told", False)
    assert pair.result("flaky") == 1
    assert [len(pair.calls(name)) for name in ("flaky", "broken", "bad")] == [3, 3, 1]
    assert (pair.counters()["Task failed"], pair.counters()["Task refused"]) == (1, 1)


@pytest.mark.parametrize(
    "body",
    [b"", b"\x81\xa4type\xa1\xff", codec.encode({"type": "Task", "seconds": "x"}), codec.encode(Blip())],
)
def test_an_unreadable_message_fails_its_job_in_words(pair, body):
    job_id = f"unreadable-{body.hex()}"
    pair.redis.hset(job_key(job_id), "queued", 1)
    pair.redis.xadd(TASKS, {"no": "job at all"})
    pair.redis.xadd(TASKS, {"job": job_id, "body": body})
    assert "could not read" in pair.failure(job_id).error
    until(lambda: pair.redis.xlen(TASKS) == 0)
    assert all(process.poll() is None for process in pair.processes.values())


def test_withdrawn_work_stops(pair):
    pair.submit(Task(job_id="unwanted", seconds=600))
    until(lambda: pair.calls("unwanted"))
    pair.on_bus(lambda bus: bus.withdraw(["unwanted"]))
    until(lambda: pair.redis.xlen(TASKS) == 0, 10)
    assert (len(pair.calls("unwanted")), pair.state("unwanted")) == (1, None)


def test_provisional_work_fails_alone_and_a_missing_folder_is_named(pair):
    pair.storage.job("live").mkdir(parents=True)
    for job_id in ("live", "elsewhere"):
        pair.redis.hset(job_key(job_id), "queued", 1)
    pair.on_bus(lambda bus: bus.send(Blip(job_id="live"), Task(job_id="elsewhere")))
    assert "data folder" in pair.failure("elsewhere").error
    until(lambda: pair.counters().get("Blip failed"))
    assert pair.state("live").error is None


def test_one_bad_item_does_not_spoil_its_batch(toys):
    toys.submit(*(Item(job_id=f"item-{n}", fault="refuse" * (n == 3)) for n in range(12)))
    toys.start("toy")
    assert toys.failure("item-3").error == "as told"
    assert [toys.result(f"item-{n}") for n in range(12) if n != 3] == [1] * 11
    assert toys.calls("item-0", "batch-of-10") == toys.calls("item-10", "batch-of-2") == ["toy"]


def test_a_job_that_kills_its_worker_ends_after_three(toys):
    toys.submit(Task(job_id="poison", fault="die"))
    for _ in range(3):
        toys.start("toy")
        assert toys.processes["toy"].wait(60) == -signal.SIGKILL
    toys.start("toy")
    assert "died 3 times" in toys.failure("poison").error
    assert (len(toys.calls("poison")), toys.redis.xlen(TASKS)) == (3, 0)


def test_a_stalled_worker_loses_its_job_and_then_lets_go(toys):
    toys.start("toy-1")
    toys.submit(Task(job_id="stalled", seconds=600))
    until(lambda: toys.calls("stalled"))
    toys.processes["toy-1"].send_signal(signal.SIGSTOP)
    toys.start("toy-2")
    until(lambda: toys.calls("stalled") == ["toy-1", "toy-2"])
    toys.processes["toy-1"].send_signal(signal.SIGCONT)
    until(lambda: toys.counters().get("Task stopped"))
    (pending,) = toys.redis.xpending_range(TASKS, "workers", "-", "+", 9)
    assert (pending["times_delivered"], toys.calls("stalled")) == (2, ["toy-1", "toy-2"])


def test_sigterm_hands_work_back_without_counting_the_attempt(toys):
    toys.start("toy")
    toys.submit(Task(job_id="handed", seconds=600))
    until(lambda: toys.calls("handed"))
    toys.processes["toy"].terminate()
    assert toys.processes["toy"].wait(10) == 0
    (pending,) = toys.redis.xpending_range(TASKS, "workers", "-", "+", 9)
    assert pending["times_delivered"] == 0
    assert pending["time_since_delivered"] >= 1000  # so the next worker need not wait


def test_work_carries_on_through_a_restart_of_redis_and_resumes_after_a_wipe(toys):
    toys.start("toy")
    toys.submit(Task(job_id="through", seconds=3.5))
    until(lambda: toys.calls("through"))
    toys.kill("redis")
    time.sleep(1.2)  # past the lease
    toys.start("redis")
    toys.result("through")
    assert toys.calls("through") == ["toy"]

    toys.wait_until_ready()
    toys.redis.flushall()
    toys.submit(Task(job_id="after"))
    assert toys.result("after") == 1


def test_redis_takes_nothing_for_an_unwanted_job_and_is_swept_of_the_rest(toys):
    toys.submit(*(Task(job_id=f"job-{n}") for n in range(120)))
    toys.submit(Task(job_id="job-0"))
    toys.on_bus(lambda bus: bus.send(Task(job_id="erased")))
    assert toys.redis.xlen(TASKS) == 120
    toys.on_bus(lambda bus: bus.purge(f"job-{n}" for n in range(1, 120)))
    assert [fields[b"job"] for _, fields in toys.redis.xrange(TASKS)] == [b"job-0"]
    assert all(toys.redis.ttl(key) > 0 for key in toys.redis.scan_iter())


def test_provisional_work_that_nobody_takes_is_capped(toys):
    toys.submit(Task(job_id="live"))
    toys.on_bus(lambda bus: bus.send(*[Blip(job_id="live")] * (MAX_PROVISIONAL + 5000)))
    assert toys.redis.xlen(queue_key("blips")) == MAX_PROVISIONAL
