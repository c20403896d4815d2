"""The snippets in mistakes/*.txt, as whole DAG files.

A snippet follows a line `== RULE`, where the rule is `none` for an error of the author's own.
`«wrong→right»` marks what its fix changes. One that makes no DAG is put inside one.
"""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

CHANGE = re.compile(r"«(.*?)→(.*?)»", re.S)
PREAMBLE = """\
import asyncio, json, sys, time
from datetime import date, datetime, timedelta, timezone
import pendulum
from airflow.providers.slack.hooks.slack_webhook import SlackWebhookHook
from airflow.providers.slack.operators.slack import *
from airflow.providers.slack.operators.slack_webhook import SlackWebhookOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.hitl import ApprovalOperator, HITLOperator
from airflow.providers.standard.operators.python import *
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.sdk import *
from airflow.sdk.exceptions import *
def empty(name, **more): return EmptyOperator(task_id=name, **more)
def bash(command, **more): return BashOperator(task_id="sh", bash_command=command, **more)
def call(function, **more): return PythonOperator(task_id="py", python_callable=function, **more)
def sensor(**more): return PythonSensor(task_id="s", python_callable=lambda: True, **more)
@task
def give(value): return value
@task
def numbers(): return [1, 2]
"""


@dataclass(frozen=True)
class Snippet:
    name: str
    rule: str
    text: str

    @property
    def has_fix(self):
        return bool(CHANGE.search(self.text))

    def file(self, *, fixed=False):
        code = CHANGE.sub(r"\2" if fixed else r"\1", self.text)
        if not re.search(r"DAG\(|@dag|# no DAG", self.text):
            code = f"with DAG({self.name!r}) as dag:\n{textwrap.indent(code, '    ')}"
        # Airflow finds a DAG that is in a variable or a `with`.
        return PREAMBLE + re.sub(r"^DAG\(", "made = DAG(", code, flags=re.M)


def _read():
    seen = []
    for file in sorted((Path(__file__).parent / "mistakes").iterdir()):
        _, *parts = re.split(r"^== (.+)\n", file.read_text("utf-8"), flags=re.M)
        for rule, text in zip(parts[::2], parts[1::2], strict=True):
            seen.append(rule)
            yield Snippet(f"{rule}-{seen.count(rule)}", rule, text)


SNIPPETS = list(_read())
