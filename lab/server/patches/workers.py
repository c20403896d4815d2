"""Airflow's LocalExecutor, with only as many workers as there is work for.

Airflow starts `parallelism` of them and keeps them for good. Here two are ready, more come when
tasks wait, up to `parallelism`, and those leave again once they have been idle for a while.
Where a fork replaces it in a moment, the second leaves too.
"""

import contextlib
import gc
import multiprocessing.connection
import time
from collections.abc import Iterator

from airflow.sdk.api.client import Client

from lab.server.patches import resuming

LINGER_SECONDS = 1.3  # a finished task holds its worker for up to a heartbeat, which is a second
READY = 2  # one for such a task, and one for the next
IDLE_SECONDS = 40
MAX_QUEUE_SECONDS = 20  # longer than a new worker needs to import Airflow
EXIT_TIMEOUT = 2


class LocalExecutor(resuming.LocalExecutor):
    def start(self) -> None:
        self._forks = self.is_mp_using_fork
        if self._forks:
            # A process's first client spends 50 ms on certificates. A fork inherits that work.
            Client(base_url="http://127.0.0.1", token="").close()
        # With this set, Airflow starts workers at once, whether it forks or spawns them.
        self.is_mp_using_fork = True
        with self._at_most(READY):
            super().start()
        # It then also undoes gc.freeze(), without which a collection copies every shared page.
        self.is_mp_using_fork = False
        gc.freeze()
        self._all_needed = self._none_waiting = time.monotonic()

    def trigger_workloads(self, open_slots: int) -> None:
        with self._at_most(self._wanted()):
            super().trigger_workloads(open_slots)

    def sync(self) -> None:
        if self.activity_queue.empty():
            self._none_waiting = time.monotonic()
        before = None
        while before != set(self.workers):  # each call starts one worker at most
            before = set(self.workers)
            with self._at_most(self._wanted()):
                super().sync()
        kept = 1 if self._forks and not self.unreported else self._needed()
        if len(self.workers) <= kept:
            self._all_needed = time.monotonic()
        elif time.monotonic() - self._all_needed > IDLE_SECONDS:
            self._end_an_idle_worker()

    def _needed(self) -> int:
        return max(READY, self.unreported.total())

    def _wanted(self) -> int:
        """How many workers there should be, if a task is waiting for one."""
        waited = time.monotonic() - self._none_waiting
        if waited > MAX_QUEUE_SECONDS:  # a worker hangs on to a task that the scheduler gave up
            return self.parallelism
        # A spawned worker first imports Airflow, and by then those that linger are free again.
        may_come_free = self._needed() <= 2 * len(self.workers) and waited < LINGER_SECONDS
        return len(self.workers) if may_come_free and not self._forks else self._needed()

    @contextlib.contextmanager
    def _at_most(self, workers: int) -> Iterator[None]:
        """Airflow adds workers while a task waits, though one may be about to take it."""
        parallelism = self.parallelism
        self.parallelism = min(parallelism, workers)
        try:
            yield
        finally:
            self.parallelism = parallelism

    def _end_an_idle_worker(self) -> None:
        """As Airflow's own `end` does. It must be gone before the workers are counted again."""
        self.activity_queue.put(None)
        by_end = {worker.sentinel: worker for worker in self.workers.values()}
        ended = multiprocessing.connection.wait(list(by_end), EXIT_TIMEOUT)
        for end, worker in by_end.items():
            if end in ended:
                worker.join()
