"""Where old names went."""

from collections.abc import Mapping
from dataclasses import dataclass

from lab.diagnosis.catalogue.removed import provider_of, provider_package
from lab.diagnosis.scanner.installed import Installation, Status
from lab.diagnosis.topics import Topic


@dataclass(frozen=True)
class Gone:
    """A name whose users need rewriting, not just another import."""

    rule: str
    message: str
    instead: str
    topic: Topic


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
ONLY_RENAMED = {("DummyOperator", "EmptyOperator"), ("Dataset", "Asset")}


def new_home(airflow: Installation, old: str, suggested: Mapping[str, str]) -> str:
    """The full name to import in place of an old name, or an empty string."""
    name = old.rpartition(".")[2]
    redirected = airflow.resolve_import(old).target
    home = redirected or HOMES.get(name) or airflow.home_of(name) or suggested.get(old, "")
    if not home and old.startswith("airflow.exceptions."):
        home = _if_it_works(airflow, f"airflow.sdk.exceptions.{name}")
    home = airflow.resolve_import(home).target or home  # ruff's suggestion may have moved again
    if not home or (home.startswith("airflow.sdk.") and home.count(".") > 3):
        return _if_it_works(airflow, f"airflow.sdk.{name}") or home
    return home


def is_same_thing(airflow: Installation, old: str, new: str) -> bool:
    """Whether changing the import is certain to keep the meaning."""
    before, after = old.rpartition(".")[2], new.rpartition(".")[2]
    is_same_name = before == after or (before, after) in ONLY_RENAMED
    return is_same_name and airflow.status(new) is Status.WORKS


def package_to_install(airflow: Installation, name: str) -> str:
    """The provider that would bring this name, if it is not installed."""
    return "" if _if_it_works(airflow, provider_of(name)) else provider_package(name)


def _if_it_works(airflow: Installation, name: str) -> str:
    return name if airflow.status(name) is Status.WORKS else ""
