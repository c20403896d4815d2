"""Import errors, as `lab dags` prints them."""

from lab.client.import_errors import ImportFailure, by_cause, import_error

OLD_IMPORT = "from airflow.operators.dummy import DummyOperator"
MORE_OLD_CODE = (
    "\nfrom airflow.utils.dates import days_ago\nfrom airflow.hooks.base import BaseHook\n"
)


def failure(workspace, name, line, code, exception):
    file = workspace.dags / name
    file.write_text("\n" * (line - 1) + code + MORE_OLD_CODE)
    trace = (
        f'Traceback (most recent call last):\n  File "{file}", line {line}, in <module>\n'
        f"    {code}\n{exception}"
    )
    return ImportFailure(f"dags/{name}", import_error(workspace, name, trace))


def test_each_cause_is_told_once_and_briefly(own_workspace):
    no_dummy = "ModuleNotFoundError: No module named 'airflow.operators.dummy'"
    no_pandas = "ModuleNotFoundError: No module named 'pandas'"
    cases = [
        ("rate.py", 1, "{}['rate']", "KeyError: 'rate'"),
        ("tax.py", 1, "{}['tax']", "KeyError: 'tax'"),
        ("frames.py", 1, "import pandas as pd", no_pandas),
        ("tables.py", 4, "from pandas import read_csv", no_pandas),
        *((f"old_{line}.py", line, OLD_IMPORT, no_dummy) for line in range(1, 12)),
    ]
    groups = list(by_cause(failure(own_workspace, *case) for case in cases))
    old, pandas, rate, tax = groups
    assert "The same cause stops 10 more files: dags/old_2.py, " in old
    assert "import EmptyOperator" in old
    assert "`lab scan dags/old_1.py`" in old
    assert "`lab dags --json`" in old
    assert "The same cause stops 1 more file: dags/tables.py" in pandas
    assert "KeyError: 'rate'" in rate
    assert "KeyError: 'tax'" in tax
    assert max(len(group.splitlines()) for group in groups) <= 10
