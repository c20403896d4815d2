"""What `af.stub`, `af.set_env` and `af.skip_retry_delays` accept, with no Airflow running."""

import json
import stat
import subprocess
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from uuid import uuid4
from zoneinfo import ZoneInfo

import pytest

import lab
from lab.api import xcom_values
from lab.client import stub_errors, stubs
from lab.client.deployment import Remote
from lab.server.adjustments import errors
from lab.workspace import adjustments

ENDLESS = []
ENDLESS.append(ENDLESS)


@pytest.mark.parametrize(
    "value",
    [
        None,
        {"rows": [(1, "부산"), {2.5}, frozenset({True})]},
        [date(2024, 1, 2), timedelta(days=1, microseconds=5), Decimal("19.90"), uuid4()],
        datetime(2024, 1, 2, 3),
        datetime(2024, 1, 2, 3, tzinfo=UTC),
        datetime(2024, 1, 2, 3, tzinfo=ZoneInfo("Asia/Seoul")),
        datetime(2024, 1, 2, 3, tzinfo=timezone(timedelta(hours=-3))),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_arrives_as_it_was_given(value):
    assert repr(xcom_values.decode(json.loads(json.dumps(xcom_values.encode(value))))) == repr(
        value
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"returns": [lambda: 1]}, "an object of type function"),
        ({"returns": b"bytes"}, "an object of type bytes"),
        ({"returns": {"mean": float("nan")}}, "JSON has no nan"),
        ({"returns": ENDLESS}, "recursion"),
        ({"returns": "x" * 1_000_001}, "the limit is 1,000,000"),
        ({"returns": ValueError("x")}, "pass it as `raises=`"),
        ({"returns": 1, "raises": ValueError}, "cannot both return and raise"),
        ({"raises": "no answer came"}, "takes an exception, its class or its name"),
        ({"raises": dict}, "takes an exception, its class or its name"),
        ({"times": 2}, "It needs `raises`"),
        ({"raises": ValueError, "times": 0}, "is 1 or more"),
        ({"pushes": ["key"]}, "takes a dict"),
        ({"pushes": {"key": object()}}, "the value of `pushes`"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_stub_that_cannot_work_is_refused(stopped_af, arguments, words):
    with pytest.raises(lab.BadInput, match=words):
        stopped_af.stub("nightly", "extract", **arguments)
    assert not adjustments.exist(stopped_af.workspace.logs)


class Coded(Exception):
    def __init__(self, code, *, reason):
        super().__init__(f"error {code}: {reason}")
        self.code = code


def rebuilt(error):
    return errors.build(json.loads(json.dumps(stub_errors.describe(error))))


@pytest.mark.parametrize(
    "error",
    [
        KeyError("id"),
        ValueError(),
        FileNotFoundError(2, "No such file", "orders.csv"),
        subprocess.CalledProcessError(3, ["dbt", "run"]),
        UnicodeDecodeError("utf-8", b"\xff", 0, 1, "invalid start byte"),
        json.JSONDecodeError("Expecting value", "<html>", 0),
        Coded(390100, reason="wrong password"),
    ],
    ids=lambda error: type(error).__name__,
)
def test_an_exception_keeps_its_type_and_message_and_attributes(error):
    built = rebuilt(error)
    assert isinstance(built, type(error))
    assert (type(built).__name__, str(built)) == (type(error).__name__, str(error))
    assert vars(built) == vars(error)


@pytest.mark.parametrize(
    ("given", "name", "parent", "message"),
    [
        (TimeoutError, "TimeoutError", TimeoutError, ""),
        (Coded, "Coded", Coded, ""),
        ("builtins.OSError: a: b", "OSError", OSError, "a: b"),
        ("subprocess.CalledProcessError: 3", "CalledProcessError", subprocess.SubprocessError, "3"),
        ("not_installed.errors.ProgrammingError: no", "ProgrammingError", Exception, "no"),
    ],
)
def test_an_exception_may_be_given_by_its_class_or_its_name(given, name, parent, message):
    built = rebuilt(given)
    assert isinstance(built, parent)
    assert (type(built).__name__, str(built)) == (name, message)


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("LAB_GATE", None, "the lab's own processes"),
        ("PYTHONPATH", "", "the lab's own processes"),
        ("no_proxy", "*", "gate"),
        ("HTTPS_PROXY", "", "gate"),
        ("AIRFLOW__SECRETS__BACKEND", "", "reads its settings when it starts"),
        ("AIRFLOW_CONN_WAREHOUSE", "postgres://db", 'af.set_connection\\("warehouse"'),
        ("AIRFLOW_VAR_REGION", "busan", 'af.set_variable\\("region"'),
        ("A=B", "c", "not a name"),
        ("REGION", ["busan"], "was given a list"),
        ("REGION", "a\0b", "with no NUL"),
        ("REGION", "가" * 40_000, "at most 100,000 bytes"),
        ("REGION", "busan", "not running"),
    ],
    ids=range(12),
)
def test_a_variable_that_cannot_be_set_is_refused(stopped_af, name, value, words):
    with pytest.raises(lab.LabError, match=words):
        stopped_af.set_env(name, value)
    assert not adjustments.exist(stopped_af.workspace.logs)


def test_they_are_refused_on_an_airflow_that_the_lab_did_not_start(stopped_af):
    af = lab.Airflow(Remote(stopped_af.api, "3.4.1"))
    calls = [af.unstub, af.restore_env, af.skip_retry_delays]
    for call in [*calls, lambda: af.stub("nightly", "extract"), lambda: af.set_env("A", "b")]:
        with pytest.raises(lab.Refused, match="which it did not start"):
            call()


def test_a_container_that_runs_as_another_user_can_read_them(stopped_af):
    logs = stopped_af.workspace.logs
    adjustments.write(logs, adjustments.Adjustments(skips_retry_delays=True))
    assert (logs / adjustments.NAME).stat().st_mode & stat.S_IROTH


def test_unstubbing_a_mapped_task_takes_its_instances_and_no_other_task(stopped_af):
    stub, logs = stubs.make(1, None, None, None), stopped_af.workspace.logs
    of_dag = dict.fromkeys(["square", "square[1]", "squares"], stub)
    adjustments.write(logs, adjustments.Adjustments({"a": of_dag, "b": {"square": stub}}))
    stopped_af.unstub("a", "square")
    assert adjustments.read(logs).stubs == {"a": {"squares": stub}, "b": {"square": stub}}
    stopped_af.unstub()
    assert not adjustments.exist(logs)
