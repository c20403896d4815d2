"""Airflow's LocalExecutor, which also does the scheduler's idle waiting.

A scheduler with nothing to do sleeps for a fixed time, which is either slow between two tasks or
costly all day. The embedded lab sets that time to nothing and waits here instead, until someone
writes to the database. Tasks run exactly as under Airflow's own class.

Between two of pytest's tests, it also has the scheduler clean up.
"""

import sqlite3
import time

from airflow import settings

from lab.server.launch.clean_up import CleanUp
from lab.server.patches import workers
from lab.server.plugin import reports

POLL_INTERVAL = 0.01  # SQLite has no signal for another process's write
MIN_PAUSE, MAX_PAUSE = 0.02, 0.2


# Named as Airflow's is, so that a task's `executor="LocalExecutor"` finds it.
class LocalExecutor(workers.LocalExecutor):
    def start(self) -> None:
        super().start()
        self._database = sqlite3.connect(str(settings.get_engine().url.database), timeout=30)
        self._seen = self._version()
        self._pause = MIN_PAUSE
        self._clean_up = CleanUp()

    def sync(self) -> None:
        """The scheduler calls this once in each of its rounds, outside any transaction."""
        super().sync()
        unreported = [*self.unreported, *self.event_buffer]
        reports.publish(unreported)
        if self._clean_up.is_asked():
            self._clean_up.step(unreported)
        elif not self.event_buffer:
            self._wait()
            super().sync()

    def _wait(self) -> None:
        before = self._version()
        if before == self._seen:
            # Only the clock can now give the scheduler work, and SQLite's has whole seconds.
            seconds = 1 - time.time() % 1
        else:
            # The scheduler may have missed a write during its round. But it writes in every round
            # while a run is under way, so looking again at once would never end.
            seconds, self._pause = self._pause, min(2 * self._pause, MAX_PAUSE)
        deadline = time.monotonic() + seconds
        self._seen = before
        while self._seen == before and time.monotonic() < deadline:
            if self._clean_up.is_asked() or (self.unreported and not self.result_queue.empty()):
                break
            time.sleep(POLL_INTERVAL)
            self._seen = self._version()
        if self._seen != before:
            self._pause = MIN_PAUSE

    def _version(self) -> int:
        """A number that changes whenever another connection commits a change."""
        return int(self._database.execute("PRAGMA data_version").fetchone()[0])
