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
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.unreported: Counter[object] = Counter()

    def queue_workload(self, workload: Any, session: Any) -> None:
        if workload.key not in self.queued_tasks:  # else it only replaces that one
            self.unreported[workload.key] += 1
        super().queue_workload(workload, session)

    def change_state(
        self, key: Any, state: Any, info: Any = None, remove_running: bool = True
    ) -> None:
        super().change_state(key, state, info, remove_running)
        if state != "running":
            self.unreported -= Counter([key])

    def has_task(self, task_instance: Any) -> bool:
        # A report cannot be about a start that the scheduler has yet to queue.
        return task_instance.state == "scheduled" or task_instance.key in self.unreported
