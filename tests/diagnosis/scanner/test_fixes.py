import pytest

from lab import scan
from lab.errors import BadInput
from tests import environments

STANDARD = "from airflow.providers.standard.operators"
PY = f"{STANDARD}.python import PythonOperator as P\n"
DAG = "from airflow import DAG\n"
HOOK = "from airflow.providers.slack.hooks.slack_webhook import SlackWebhookHook as H\n"
OLD = DAG + "DAG('주문', schedule_interval=None)\n"
NEW = DAG + "DAG('주문', schedule=None)\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (OLD, NEW),
        (
            "from airflow.operators.bash import (\n  BashOperator,  # why\n)",
            f"{STANDARD}.bash import (\n  BashOperator,  # why\n)",
        ),
        (
            "def f():\n  from airflow.operators.python import PythonOperator, get_current_context",
            f"def f():\n  {STANDARD}.python import PythonOperator\n"
            "  from airflow.sdk import get_current_context",
        ),
        (
            "from airflow.operators.dummy import DummyOperator\nDummyOperator()",
            f"{STANDARD}.empty import EmptyOperator\nEmptyOperator()",
        ),
        (
            "from airflow.operators.dummy import DummyOperator\nEmptyOperator = DummyOperator",
            f"{STANDARD}.empty import EmptyOperator as DummyOperator\n"
            "EmptyOperator = DummyOperator",
        ),
        ("from airflow.utils import timezone", "from airflow.sdk import timezone"),
        (PY + "P(retries=1, provide_context=True)", PY + "P(retries=1)"),
        (PY + "P(provide_context=True, retries=1)", PY + "P(retries=1)"),
        (
            PY + "P(retries=1, provide_context=True,\n  pool_slots=2)",
            PY + "P(retries=1,\n  pool_slots=2)",
        ),
        (PY + "P(\n  retries=1,\n  provide_context=True\n)", PY + "P(\n  retries=1,\n)"),
        ("default_args = {'provide_context': True}", "default_args = {}"),
        (HOOK + "H(http_conn_id='c')", HOOK + "H(slack_webhook_conn_id='c')"),
        ("if x:\n\u00a0y =\u00a0'1\u00a0000'", "if x:\n y = '1\u00a0000'"),
    ],
)
def test_certain_changes(write, old, new):
    path = write(old.encode())
    fixes = scan(path).fixes()
    assert path.read_bytes() == old.encode()
    fixes.apply()
    assert path.read_bytes().decode() == new
    assert fixes.left == scan(path).findings == ()


@pytest.mark.parametrize(
    "code",
    [
        "def f(context): context['execution_date']",
        "def f(ti): ti.xcom_pull(key='k')",
        "default_args = {'catchup': True}",
        "from airflow.models import Variable",
        "from airflow.utils.timezone import *",
        "from airflow.operators.postgres_operator import PostgresOperator\nPostgresOperator()",
        "from airflow import (DAG,  # why\n  Dataset)",
        PY + "P(provide_context=False)",
        DAG + "DAG('d', schedule=None, schedule_interval=None)",
        DAG + "DAG('d', timetable=t, schedule_interval=None)",
        HOOK + "H(http_conn_id='c', webhook_token=t)",
        "print 'x'",
    ],
)
def test_uncertain_changes_are_left(write, code):
    report = scan(write(code))
    assert report.fixes().changes == ()
    assert report.fixes().left == report.findings != ()


def test_keeps_line_ends_bom_and_mode(write):
    def saved(text):
        return text.replace("\n", "\r\n").encode("utf-8-sig")

    old = OLD + "from airflow import XComArg, Dataset\n"
    path = write(saved(old))
    path.chmod(0o600)
    backup = scan(path).fixes().apply().backups["dag.py"]
    new = NEW + "from airflow import XComArg\nfrom airflow.sdk import Asset as Dataset\n"
    assert (path.read_bytes(), backup.read_bytes()) == (saved(new), saved(old))
    assert path.stat().st_mode & 0o777 == backup.stat().st_mode & 0o777 == 0o600


def test_never_overwrites_a_backup_and_can_be_applied_twice(write, tmp_path):
    earlier = write("earlier", "dag.py.orig")
    fixes = scan(write(OLD)).fixes()
    assert str(fixes.apply()) == "Fixed dag.py. The original is dag.py.orig2."
    assert str(fixes.apply()) == "No file was changed."
    assert earlier.read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"dag.py", "dag.py.orig", "dag.py.orig2"}


def test_changes_nothing_if_a_file_was_edited_meanwhile(write, tmp_path):
    first, _ = write(OLD, "a.py"), write(OLD, "b.py")
    fixes = scan(tmp_path).fixes()
    second = write("edited", "b.py")
    with pytest.raises(BadInput, match="edited after it was scanned"):
        fixes.apply()
    assert (first.read_bytes(), second.read_bytes()) == (OLD.encode(), b"edited")


def test_keeps_no_copy_of_what_git_can_restore(write, tmp_path):
    committed, edited = write(OLD, "dags/내 dag.py"), write(OLD, "dags/edited.py")
    environments.commit(tmp_path)
    edited.write_bytes(OLD.encode() + b"# not committed\n")
    write(OLD, "dags/new.py")
    applied = scan(tmp_path).fixes().apply()
    assert "Fixed 내 dag.py. The original is in git." in str(applied)
    assert {path.name for path in tmp_path.rglob("*.orig")} == {"edited.py.orig", "new.py.orig"}
    environments.git(tmp_path, "restore", ".")
    assert committed.read_bytes() == OLD.encode()
