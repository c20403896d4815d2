"""XCom pulls that find nothing and raise nothing."""

import ast
from collections.abc import Iterator

from lab.diagnosis.scanner.finding import Effect, Problem
from lab.diagnosis.source.code import Code
from lab.diagnosis.source.pulls import Pull, in_python
from lab.diagnosis.source.tasks import dag_id_of
from lab.diagnosis.topics import Topic


def judge(pull: Pull, own_dag_id: str | None) -> Iterator[Problem]:
    """The verdict on one `xcom_pull`, in Python or in Jinja."""
    other_dag = pull.dag_id not in (None, own_dag_id)
    if other_dag and not pull.other_run:
        yield Problem(
            pull.line,
            "xcom-no-run-id",
            "",
            Effect.SILENTLY_WRONG,
            "`xcom_pull` looks in the other DAG for a run with this run's id, and gives None when "
            "there is none.",
            "Give `run_id=` (the other DAG can pass it in `conf`) and `task_ids=`. If this was a "
            "SubDAG, drop `dag_id=`.",
            Topic.CROSS_DAG_PULL,
        )
    elif pull.task_id is None and (other_dag or not pull.other_run):
        yield Problem(
            pull.line,
            "xcom-no-task-id",
            "",
            Effect.SILENTLY_WRONG,
            "`xcom_pull` with no task id now searches only the calling task, so it gives None "
            "for what another task pushed.",
            'Name the task that pushed the value: `xcom_pull(task_ids="that_task", key=...)`.',
            Topic.EMPTY_PULL,
        )


def pulls(code: Code) -> Iterator[Problem]:
    for call in code.method_calls("xcom_pull"):
        for pull in in_python(code, call):
            if pull.dag_id or pull.key not in _keys_pushed(code, code.scope(call)):
                yield from judge(pull, own_dag_id(code))


def own_dag_id(code: Code) -> str | None:
    """The file's DAG id, if it defines just one DAG."""
    return dag_id_of(code, code.dags[0]) if len(code.dags) == 1 else None


def _keys_pushed(code: Code, function: ast.AST) -> set[str | None]:
    """A task may read back what it has pushed itself."""
    pushes = (call for call in code.calls("xcom_push") if code.scope(call) is function)
    return {
        code.string(code.argument(call, "key") or next(iter(call.args), None)) for call in pushes
    }
