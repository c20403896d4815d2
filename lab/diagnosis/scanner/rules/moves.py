"""Where old names went."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from lab.diagnosis.scanner.installed import Status, fate_of, home_of
from lab.diagnosis.topics import Topic


@dataclass(frozen=True)
class Gone:
    """A name whose users need rewriting, not just another import."""

    rule: str
    message: str
    instead: str
    topic: Topic


@dataclass(frozen=True)
class Dropped:
    """An operator that its provider no longer has."""

    name: str
    instead: str


GONE = {
    "SubDagOperator": Gone(
        "subdag",
        "SubDAGs are gone.",
        'Build the tasks inside `with TaskGroup("name"):`, from `airflow.sdk`. Their ids become '
        "`name.task`, and they pull XComs with no `dag_id`.",
        Topic.TASK_GROUPS,
    ),
    "DagContext": Gone(
        "dag-context",
        "`DagContext` is gone.",
        "To annotate a callback's argument, write `from airflow.sdk import Context`. To reach the "
        "current DAG, write `with DAG(...) as dag:`.",
        Topic.CALLBACKS,
    ),
    "DagRunOrder": Gone(
        "trigger-callable",
        "`DagRunOrder` is gone.",
        "Delete the import, and give TriggerDagRunOperator the payload as `conf={...}`.",
        Topic.TRIGGERING,
    ),
    "days_ago": Gone(
        "removed-import",
        "`days_ago` is gone.",
        "Give a fixed date, such as `start_date=datetime(2024, 1, 1)`.",
        Topic.SCHEDULES,
    ),
    "apply_defaults": Gone(
        "removed-import",
        "`apply_defaults` is gone.",
        "Delete the import and the decorator: every operator gets its defaults without it.",
        Topic.OLD_IMPORTS,
    ),
    "pytz": Gone(
        "pytz",
        "`pytz` no longer comes with Airflow, and is not installed.",
        'Write `from zoneinfo import ZoneInfo`, and `ZoneInfo("Asia/Seoul")` for a time zone.',
        Topic.CALLBACKS,
    ),
}

SLACK = "airflow.providers.slack"
HOMES = {
    "SlackWebhookHook": f"{SLACK}.hooks.slack_webhook.SlackWebhookHook",
    "SlackWebhookOperator": f"{SLACK}.operators.slack_webhook.SlackWebhookOperator",
    "SlackWebhookNotifier": f"{SLACK}.notifications.slack_webhook.SlackWebhookNotifier",
    "SlackHook": f"{SLACK}.hooks.slack.SlackHook",
    "SlackAPIPostOperator": f"{SLACK}.operators.slack.SlackAPIPostOperator",
    "SlackAPIFileOperator": f"{SLACK}.operators.slack.SlackAPIFileOperator",
    "SlackNotifier": f"{SLACK}.notifications.slack.SlackNotifier",
    "send_slack_notification": f"{SLACK}.notifications.slack.send_slack_notification",
    "DummyOperator": "airflow.providers.standard.operators.empty.EmptyOperator",
    "Dataset": "airflow.sdk.Asset",
    "AirflowException": "airflow.exceptions.AirflowException",
}
_SQL = "airflow.providers.common.sql.operators.sql.SQLExecuteQueryOperator"
_DATABASES = "Drill Jdbc MsSql MySql Oracle Postgres Snowflake Sqlite Trino Vertica"
_FOR_HOOK = "The database's own provider must be installed too, for its hook."
# Operators that their providers have dropped: the one to use now, and what else must change.
SUCCESSORS = {
    **{
        f"{name}Operator": (_SQL, f"Write `conn_id=` for `{name.lower()}_conn_id=`. {_FOR_HOOK}")
        for name in _DATABASES.split()
    },
    "RedshiftSQLOperator": (_SQL, "Write `conn_id=` for `redshift_conn_id=`. " + _FOR_HOOK),
    "SimpleHttpOperator": ("airflow.providers.http.operators.http.HttpOperator", ""),
    "S3PrefixSensor": (
        "airflow.providers.amazon.aws.sensors.s3.S3KeySensor",
        "Give it a `bucket_key=` that ends in `*`, and `wildcard_match=True`.",
    ),
    **dict.fromkeys(
        ("BigQueryOperator", "BigQueryExecuteQueryOperator"),
        (
            "airflow.providers.google.cloud.operators.bigquery.BigQueryInsertJobOperator",
            "The query goes in `configuration=`.",
        ),
    ),
}
ONLY_RENAMED = {("DummyOperator", "EmptyOperator"), ("Dataset", "Asset")}
# Their providers have two-part names, such as apache-airflow-providers-apache-spark.
PROVIDER_FAMILIES = {"apache", "atlassian", "cncf", "common", "dbt", "microsoft"}


def dropped_operator(statement: str) -> Dropped | None:
    """The first one that an import statement names."""
    for name in re.findall(r"\w+", re.sub("#.*", "", statement)):
        if name in SUCCESSORS:
            successor, change = SUCCESSORS[name]
            module, _, new = successor.rpartition(".")
            instead = f"Replace `{name}` with `{new}`, from `{module}`. {change}"
            return Dropped(name, instead.strip())
    return None


def new_home(old: str, suggested: Mapping[str, str]) -> str:
    """The full name to import in place of an old one, or an empty string."""
    name = old.rpartition(".")[2]
    home = fate_of(old).target or HOMES.get(name) or home_of(name) or suggested.get(old, "")
    if not home and old.startswith("airflow.exceptions."):
        home = _if_it_works(f"airflow.sdk.exceptions.{name}")
    home = fate_of(home).target or home  # ruff may suggest a name that has since moved again
    if not home or (home.startswith("airflow.sdk.") and home.count(".") > 3):
        return _if_it_works(f"airflow.sdk.{name}") or home
    return home


def is_same_thing(old: str, new: str) -> bool:
    """Whether changing the import is certain to keep the meaning."""
    before, after = old.rpartition(".")[2], new.rpartition(".")[2]
    return bool(_if_it_works(new)) and (before == after or (before, after) in ONLY_RENAMED)


def package_to_install(name: str) -> str:
    """The provider that would bring this name, if it is not installed."""
    parts = name.split(".")
    if parts[:2] != ["airflow", "providers"] or len(parts) < 3:
        return ""
    provider = parts[: 4 if parts[2] in PROVIDER_FAMILIES else 3]
    return "" if _if_it_works(".".join(provider)) else "-".join(["apache", *provider])


def _if_it_works(name: str) -> str:
    return name if name and fate_of(name).status is Status.WORKS else ""
