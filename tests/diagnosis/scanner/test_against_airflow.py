"""What the scan says, held against what the installed Airflow does."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from lab import scan
from lab.diagnosis.scanner import Effect, old_command
from lab.diagnosis.scanner.classes import find_class
from lab.diagnosis.scanner.installed import Status, installation
from lab.diagnosis.scanner.rules.callables import context_keys
from lab.diagnosis.scanner.rules.context import CONTEXT_CLASSES, REMOVED_KEYS
from lab.diagnosis.scanner.rules.moves import HOMES

SAMPLES = Path(__file__).parents[2] / "samples" / "old_dags"
OLD = sorted(SAMPLES.glob("*.py"))
PORTED = [SAMPLES / "ported" / path.name for path in OLD]

NAMES = """
airflow.DAG airflow.Dataset airflow.XComArg airflow.AirflowException airflow.settings
airflow.models.DAG airflow.models.BaseOperator airflow.models.Param airflow.models.XCom
airflow.models.dag.DAG airflow.models.dag.DagContext airflow.models.dag.dag
airflow.models.baseoperator.chain airflow.models.param.Param airflow.models.dagbag.DagBag
airflow.models.xcom.XCom airflow.models.xcom_arg.XComArg airflow.models.taskinstance.TaskInstance
airflow.decorators.task airflow.datasets.Dataset airflow.macros.ds_add airflow.hooks.base.BaseHook
airflow.hooks.base_hook.BaseHook airflow.operators.BashOperator airflow.operators.bash.BashOperator
airflow.operators.dummy.DummyOperator airflow.operators.email.EmailOperator
airflow.operators.python.get_current_context airflow.operators.python.task
airflow.operators.subdag.SubDagOperator airflow.sensors.base.BaseSensorOperator
airflow.sensors.external_task.ExternalTaskSensor airflow.sensors.sql.SqlSensor
airflow.exceptions.AirflowException airflow.exceptions.AirflowSkipException
airflow.utils.context.Context airflow.utils.dates.days_ago airflow.utils.decorators.apply_defaults
airflow.utils.edgemodifier.Label airflow.utils.email.send_email airflow.utils.helpers.chain
airflow.utils.state.State airflow.utils.task_group.TaskGroup airflow.utils.timezone.utcnow
airflow.utils.trigger_rule.TriggerRule airflow.utils.db.provide_session airflow.utils.yaml.safe_load
airflow.configuration.conf airflow.notifications.basenotifier.BaseNotifier
airflow.timetables.interval.CronDataIntervalTimetable airflow.sdk.CronDataIntervalTimetable
airflow.sdk.Context airflow.sdk.DeadlineAlert airflow.sdk.Nothing
airflow.providers.common.compat.sdk.TriggerRule pytz.timezone
"""
STANDARD = "from airflow.providers.standard.operators"
DAG = "from airflow.sdk import DAG; DAG('d', "
BASH = f"{STANDARD}.bash import BashOperator; BashOperator(task_id='t', bash_command='x', "
TRIGGER = f"{STANDARD}.trigger_dagrun import TriggerDagRunOperator as T; T(task_id='t', "
SLACK = "from airflow.providers.slack"
SNIPPETS = [
    *("from {} import {}".format(*n.rsplit(".", 1)) for n in [*NAMES.split(), *HOMES.values()]),
    *(f"{DAG}{name}=None)" for name in ("schedule_interval", "concurrency", "default_view")),
    DAG + "default_args={'catchup': True})",
    *(f"{BASH}{arg})" for arg in ("xcom_push=True", "task_concurrency=1", "trigger_rule='dummy'")),
    f"{BASH}provide_context=True)",
    *(f"{TRIGGER}trigger_dag_id='d', {n}=None)" for n in ("execution_date", "python_callable")),
    *(
        f"{SLACK}.operators.slack_webhook import SlackWebhookOperator as S; "
        f"S(task_id='t', slack_webhook_conn_id='c', {name}='x')"
        for name in ("http_conn_id", "webhook_token", "link_names", "channel", "username")
    ),
    f"{SLACK}.operators.slack import SlackAPIPostOperator as S; S(task_id='t', token='x')",
    f"{SLACK}.operators.slack import SlackAPIFileOperator as S; S(task_id='t', channel='x')",
    f"{SLACK}.notifications.slack_webhook import SlackWebhookNotifier as S; S(text='', channel='')",
    *(f"{BASH}{arg})" for arg in ("retrys=1", "trigger_rule='ALL_DONE'", "task_display_name='x'")),
    *(
        f"{DAG}{arguments})"
        for arguments in (
            "retries=1",
            "fileloc='x'",
            "schedule='daily').validate(",
            "schedule='@annually').validate(",
            "schedule='0 9 * * MON#2').validate(",
            "schedule='@daily', catchup=True",
        )
    ),
    "from airflow.sdk import DAG; DAG('my dag')",
    f"{STANDARD}.bash import BashOperator; BashOperator('t', 'ls')",
    f"{STANDARD}.bash import BashOperator as B; {DAG}); B(task_id='t', dag=DAG('e'))",
    "from airflow.sdk import DAG, task\n@task\ndef f(): ...\nwith DAG('d'): f() >> f",
    "from airflow.sdk import DAG; DAG('d').following_schedule",
    "from airflow.sdk import TriggerRule; TriggerRule.DUMMY",
    "from airflow.dag_processing.dagbag import DagBag; DagBag(include_examples=False)",
    "from airflow.sdk import task\n@task\ndef f(ds='x'): ...\nf()",
    "from airflow.sdk import task\n@task.bash(retrys=1)\ndef f(): ...\nf()",
    "from airflow.sdk import task\n@task.sensor(poke_interval=1)\ndef f(): ...\nf()",
    f"{STANDARD}.python import PythonOperator as P; P(task_id='t', python_callable=print())",
]
COMMAND = "dags backfill d -s 2022-10-02 -e 2022-10-05 -B -n --reset-dagruns -c {} -l --pool p"

PROBE = """
import contextlib, importlib, inspect, json, pkgutil, sys, warnings
import airflow.sdk, pydantic
from airflow.cli.cli_parser import get_parser
from airflow.sdk import Context

def outcome(code):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            exec(compile(code, "probe", "exec"), {"__name__": "probe"})
        except Exception:
            return "fails"
    return "warns" if any(w.filename == "probe" for w in caught) else "works"

def outcome_of_file(path):
    import runpy
    try:
        runpy.run_path(path)
    except Exception as error:
        return repr(error)
    return "loads"

def classes(names):
    found = [getattr(airflow.sdk, name, None) for name in airflow.sdk.__all__]
    found += map(pkgutil.resolve_name, names)
    for provider in ("standard", "slack", "smtp", "common.sql"):
        for kind in ("operators", "sensors", "hooks", "notifications"):
            package = f"airflow.providers.{provider}.{kind}"
            if spec := importlib.util.find_spec(package):
                for module in pkgutil.iter_modules(spec.submodule_search_locations, package + "."):
                    with contextlib.suppress(Exception):  # it needs a library that is optional
                        found += vars(importlib.import_module(module.name)).values()
    return {one for one in found if inspect.isclass(one) and one.__module__.startswith("airflow")}

def imports():
    # Each name that a loaded module defines, lists in `__all__` or redirects.
    for module_name, module in sorted(sys.modules.items()):
        if module_name.startswith("airflow") and "._" not in module_name:
            members = vars(module)
            redirects = getattr(members.get("__getattr__"), "args", [()])[0]
            own = [n for n, v in members.items() if inspect.isclass(v) or inspect.isfunction(v)]
            for name in {*own, *members.get("__all__", ()), *redirects} - {"*"}:
                yield f"from {module_name} import {name}"

def facts(cls):
    parameters = inspect.signature(cls.__init__).parameters.values()
    named = [one.name for one in parameters if "VAR" not in one.kind.name]
    members = [*dir(cls), *getattr(cls, "model_fields", [])]
    ours = set(members) - set(dir(pydantic.BaseModel))
    fields = getattr(cls, "template_fields", [])
    return {
        "arguments": named[1:],
        "attributes": [name for name in ours if not name.startswith("_")],
        "template_fields": list(fields) if isinstance(fields, list | tuple) else [],
    }

asked = json.load(sys.stdin)
with open(sys.argv[1], "w") as answer:
    json.dump({
        "snippets": {code: outcome(code) for code in asked["snippets"]},
        "imports": {code: outcome(code) for code in list(imports())},
        "files": {path: outcome_of_file(path) for path in asked["files"]},
        "classes": {f"{c.__module__}.{c.__name__}": facts(c) for c in classes(asked["classes"])},
        "context": list(Context.__annotations__),
        "command": vars(get_parser().parse_args(asked["command"])),
    }, answer, default=str)
"""


@pytest.fixture(scope="module")
def airflow(tmp_path_factory):
    home = tmp_path_factory.mktemp("airflow_home")
    asked = {
        "snippets": SNIPPETS,
        "classes": [*CONTEXT_CLASSES.values(), "airflow.models.DagRun", "airflow.models.DagBag"],
        "files": [str(path) for path in OLD + PORTED],
        "command": old_command(COMMAND.split()).args,
    }
    env = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
    subprocess.run(
        [sys.executable, "-c", PROBE, home / "answer.json"],
        input=json.dumps(asked).encode(),
        env={**env, "AIRFLOW_HOME": str(home)},
        check=True,
        timeout=170,
    )
    return json.loads((home / "answer.json").read_text())


@pytest.mark.parametrize("code", SNIPPETS)
def test_the_effect_is_what_happens(airflow, write, code):
    effects = {finding.effect for finding in scan(write(code)).findings}
    said = "warns" if Effect.DEPRECATED in effects else "works"
    assert airflow["snippets"][code] == ("fails" if Effect.FAILS_TO_IMPORT in effects else said)


@pytest.mark.parametrize(("old", "ported"), [*zip(OLD, PORTED, strict=True)], ids=lambda p: p.stem)
def test_samples(airflow, old, ported):
    assert Effect.FAILS_TO_IMPORT in {finding.effect for finding in scan(old).findings}
    assert airflow["files"][str(old)] != "loads"
    assert scan(ported).findings == ()
    assert airflow["files"][str(ported)] == "loads"


def test_removed_keys_are_not_in_the_context(airflow):
    assert "logical_date" in airflow["context"]
    assert not REMOVED_KEYS.keys() & airflow["context"]


def test_airflow_accepts_the_translated_command(airflow):
    parsed = airflow["command"]
    assert (parsed["dag_id"], parsed["reprocess_behavior"]) == ("d", "completed")
    assert (parsed["from_date"][:10], parsed["to_date"][:10]) == ("2022-10-02", "2022-10-05")
    assert (parsed["run_backwards"], parsed["dry_run"], parsed["dag_run_conf"]) == (
        True,
        True,
        "{}",
    )


def test_the_installed_classes_are_read_rightly(airflow):
    """Whatever a class really takes or has must be known, or the scan raises a false alarm."""
    unknown, judged = {}, 0
    for name, real in airflow["classes"].items():
        read = find_class(installation(), name)
        for kind in ("arguments", "attributes", "template_fields") if read else ():
            known = getattr(read, kind)
            judged += kind == "arguments" and known is not None
            if known is not None and (missing := set(real[kind]) - known):
                unknown[name, kind] = missing
    assert unknown == {}
    assert judged > 80


def test_no_name_that_imports_is_called_missing(airflow):
    importable = [code for code, outcome in airflow["imports"].items() if outcome != "fails"]
    names = [re.sub(r"from (\S+) import ", r"\1.", code) for code in importable]
    installed = installation()
    assert len(names) > 500
    assert [name for name in names if installed.status(name) is Status.MISSING] == []


def test_the_context_is_known(airflow):
    assert context_keys(installation()) == set(airflow["context"])
