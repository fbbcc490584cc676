import multiprocessing.connection
import os
import signal
import time

import pytest

from pig_weight_ros import cores
from pig_weight_ros.errors import InputError


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(cores, "core_count", lambda: 3)


def test_results_keep_their_order_and_come_from_several_processes():
    meeting = multiprocessing.Barrier(3)

    def work(number):
        meeting.wait(30)
        return number, os.getpid()

    with cores.on_every_core(work, range(12), ahead=1) as results:
        numbers, pids = zip(*results, strict=True)
    assert numbers == tuple(range(12)) and len(set(pids) - {os.getpid()}) == 3


def test_an_error_comes_out_in_its_turn_and_stops_the_other_jobs():
    def work(number):
        if number == 1:
            raise InputError("the second is bad")
        time.sleep(600 * number)
        return number

    done = []
    with pytest.raises(InputError, match="second"), cores.on_every_core(work, range(9)) as results:
        workers = multiprocessing.active_children()
        done.extend(results)
    assert done == [0]
    assert all(multiprocessing.connection.wait([worker.sentinel], 30) for worker in workers)


def test_a_killed_worker_is_an_error_and_not_a_hang():
    killing = cores.on_every_core(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(4))
    with pytest.raises(InputError, match="killed"), killing as results:
        list(results)
