"""Airflow's LocalExecutor, without a race that fails a task which resumes quickly.

A task that defers, reschedules or asks a person leaves its worker, and comes back as the same try.
If it is back before the executor has reported its leaving, the scheduler takes that report for the
new start, and fails the task. It asks `has_task` first, but Airflow's LocalExecutor forgets a task
as soon as it hands it to a worker.
"""

from collections import Counter
from typing import Any

from airflow.executors import local_executor


# Named as Airflow's is, so that a task's `executor="LocalExecutor"` finds it.
class LocalExecutor(local_executor.LocalExecutor):
    @property
    def unreported(self) -> Counter[Any]:
        return Counter(self._dispatch_counts) + Counter(
            key for queue in self.executor_queues.values() for key in queue
        )
