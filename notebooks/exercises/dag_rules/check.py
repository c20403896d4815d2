from pathlib import Path

from lab.exercises import Checker, Fault, check_tests

REPOSITORY = Path(__file__).parents[2] / "samples" / "shop_repo"
FAULTS = [
    Fault(
        when="a file in dags/ does not import",
        file="dags/send_invoice.py",
        old="from include.common import",
        new="from include.commons import",
        look="A DagBag does not raise an exception for a broken file. Look at its `import_errors`.",
    ),
    Fault(
        when="`publish` is not downstream of `add_delivery`",
        file="dags/make_invoice.py",
        old=" >> publish()",
        new="\n    publish()",
        look="Both tasks still exist, and only the dependency is gone. Test `downstream_task_ids`.",
    ),
    Fault(
        when="one task of `make_invoice` has no alert",
        file="dags/make_invoice.py",
        old="@task(outlets=[INVOICE])",
        new="@task(outlets=[INVOICE], on_failure_callback=[])",
        look="Test the `on_failure_callback` of every task, since a task can override "
        "`default_args`. With no callback it is an empty list, not None.",
    ),
    Fault(
        when="the task of `send_invoice` has no alert",
        file="dags/send_invoice.py",
        old="default_args=DEFAULT_ARGS, ",
        new="",
        look="The rule applies to every DAG, including DAGs that are added later. "
        "Loop over `dagbag.dags.values()`.",
    ),
]


def check(it: Checker) -> None:
    check_tests(it, REPOSITORY, FAULTS)
