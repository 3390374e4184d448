"""Tests of how competitors' jobs share the machine. Each job here runs until the test lets it end."""

from threading import Event

import trio
import trio.testing

from arena.errors import BadInputError
from arena.server.checkers import Checkers, Job


class Held:
    def __init__(self, checkers, nursery, owner):
        self.starts, self.result, self.may_end = 0, None, Event()
        self.job = Job(owner, self.work)
        nursery.start_soon(self.run, checkers)

    async def work(self, _):
        self.starts += 1
        while not self.may_end.is_set():
            await trio.sleep(0.01)
        return "done"

    async def run(self, checkers):
        self.result = await checkers.run(self.job)


async def until(condition):
    with trio.fail_after(60):
        while not condition():
            await trio.sleep(0.01)


async def test_however_many_jobs_are_slow_a_quick_one_gets_through_and_so_do_they(nursery):
    checkers, slow = Checkers(1, print, quick_seconds=0.1), []
    for owner in range(3):
        slow.append(Held(checkers, nursery, owner))
        await until(lambda: slow[-1].starts)
    quick = Held(checkers, nursery, "quick")
    quick.may_end.set()
    await until(lambda: quick.result)
    assert [checkers.queue_position(one.job) for one in slow] == [None, 1, 2]
    assert [checkers.is_waiting_to_restart(one.job) for one in slow] == [False, True, True]
    for one in slow:
        one.may_end.set()
    await until(lambda: all(one.result for one in slow))
    assert [one.starts for one in slow] == [1, 2, 2]  # The first job moved to the slow lane, and the others restarted.


async def test_one_owner_holds_one_checker_and_its_jobs_keep_their_order(nursery):
    checkers, jobs = Checkers(2, print, quick_seconds=600), []
    for owner in "aaabc":
        jobs.append(Held(checkers, nursery, owner))
        await trio.testing.wait_all_tasks_blocked()
    await until(lambda: jobs[0].starts and jobs[3].starts)
    assert [checkers.queue_position(one.job) for one in jobs] == [None, 2, 2, None, 1]
    jobs[0].may_end.set()
    await until(lambda: jobs[4].starts)
    jobs[3].may_end.set()
    await until(lambda: jobs[1].starts)
    assert jobs[2].starts == 0


async def test_only_the_organiser_hears_why_the_server_failed():
    async def fail(error):
        raise error

    said = []
    checkers = Checkers(1, said.append)
    refusal = await checkers.run(Job(1, lambda _: fail(BadInputError("not a zip"))))
    failure = await checkers.run(Job(1, lambda _: fail(OSError("/a/private/path"))))
    assert (refusal.status, str(refusal), failure.status) == (400, "not a zip", 500)
    assert "private" in "".join(said) and "private" not in str(failure)
