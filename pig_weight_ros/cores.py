"""Spreads independent jobs over the machine's cores."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from pig_weight_ros.errors import InputError

Job = TypeVar("Job")
Result = TypeVar("Result")
_task: Callable[[int], Any]  # set in each worker


def core_count() -> int:
    """Those that this process may use, so `taskset` limits them."""
    return len(os.sched_getaffinity(0))


@contextmanager
def on_every_core(
    work: Callable[[Job], Result], jobs: Sequence[Job], ahead: int = 16
) -> Iterator[Iterator[Result]]:
    """Yields the results in the jobs' order. At most `ahead` for each core wait in memory.

    The workers are forked, so only the results are pickled. They must not print.
    """
    cores = min(core_count(), len(jobs))
    if cores < 2:
        yield map(work, jobs)
        return
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(
        cores, multiprocessing.get_context("fork"), _adopt, (lambda number: work(jobs[number]),)
    )
    futures = (pool.submit(_run, number) for number in range(len(jobs)))

    def results(waiting: deque[Future[Result]]) -> Iterator[Result]:
        while waiting:
            yield waiting.popleft().result()
            waiting.extend(islice(futures, 1))

    try:
        yield results(deque(islice(futures, ahead * cores)))
    except BaseException as error:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        if isinstance(error, BrokenProcessPool):
            raise InputError(
                "a worker was killed, perhaps for want of memory; use fewer cores, with taskset"
            ) from error
        raise
    pool.shutdown(cancel_futures=True)


def _adopt(task: Callable[[int], Any]) -> None:
    global _task
    _task = task
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(number: int) -> Any:
    return _task(number)
