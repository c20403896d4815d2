"""Which of a repository's `AIRFLOW__SECTION__KEY` settings are obeyed, and their valid values."""

import difflib
import functools
import re
import zoneinfo
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import yaml

from lab.runtime import settings

PREFIX = "AIRFLOW__"
# What the lab's own Airflow depends on, besides `settings.TUNED`. Airflow still reads some under
# their old names, such as `[core] sql_alchemy_conn` and those in `[webserver]`.
KEPT_BY_THE_LAB = re.compile(
    r"""
    # The database, and what would store its records elsewhere or in another form
      database\..* | (state_store\.|workers\.state_store_)backend | scheduler\.use_row_level_locking
    | core\.(sql_.*|xcom_backend|asset_manager_.*|compress_serialized_dags)
    # The executor, and the processes that it works with
    | celery.* | triggerer\.queues_enabled
    | core\.(executor|mp_.*|execute_tasks_new_python_interpreter|default_impersonation)
    | core\.(security|unit_test_mode|multi_team)
    | scheduler\.(num_runs|only_idle|task_instance_heartbeat_sec)
    # Addresses, folders and the login
    | (api|webserver|api_auth|execution_api|fab)\..* | (core|workers)\.execution_api_.*
    | core\.(dags_folder|plugins_folder|.*auth_manager.*) | dag_processor\.dag_bundle_.*
    | scheduler\.(enable_health_check|scheduler_health_check_server_.*|dag_dir_list_interval)
    # Secrets, and what hides them
    | secrets\..* | workers\.secrets_backend.* | core\.(fernet_key|hide_sensitive_var_conn_fields)
    # Logs, and other records of Airflow's own work
    | (logging|metrics|traces|sentry|profiling)\..* | core\.dagbag_import_error_tracebacks
    # When DAGs run
    | core\.dags_are_paused_at_creation | scheduler\.use_job_schedule
    """,
    re.X,
)
LOOK_OF_THE_UI = re.compile(
    r"(api|webserver)\.(instance_name|default_wrap|auto_refresh_interval|grid_view_sorting_order"
    r"|hide_paused_dags_by_default|require_confirmation_dag_change)"
)
# Airflow does not start with any other value. Its table of settings does not list them.
CHOICES = {
    "core.default_task_weight_rule": ("absolute", "downstream", "upstream"),
    "core.dag_ignore_file_syntax": ("regexp", "glob"),
    "dag_processor.file_parsing_sort_mode": (
        "modified_time",
        "random_seeded_by_host",
        "alphabetical",
    ),
    "api.grid_view_sorting_order": ("topological", "hierarchical_alphabetical"),
    "webserver.grid_view_sorting_order": ("topological", "hierarchical_alphabetical"),
}


def is_obeyed(name: str) -> bool:
    setting = _setting(name)
    # With these endings, Airflow gets the value from a command or from a secrets backend.
    setting = re.sub(r"_(cmd|secret)$", "", setting)
    if LOOK_OF_THE_UI.fullmatch(setting):
        return True
    return setting not in settings.TUNED and not KEPT_BY_THE_LAB.fullmatch(setting)


def problem(name: str, value: str) -> str | None:
    """Why Airflow cannot use the value. Only Airflow's own settings are known, no provider's."""
    setting = _setting(name)
    if setting == "core.default_timezone":
        return _time_zone_problem(value)
    if choices := CHOICES.get(setting):
        return None if value in choices else f"It must be one of {', '.join(choices)}."
    option = _options().get(setting)
    if not option or value == option["default"]:
        return None
    # The table calls many a switch or a number a string, so the default counts too.
    default = str(option["default"])
    if option["type"] == "boolean" or default in ("True", "False"):
        is_switch = value.partition("#")[0].strip().lower() in ("true", "false", "t", "f", "1", "0")
        return None if is_switch else "It must be True or False."
    if option["type"] == "float":
        return None if _number(value) is not None else "It must be a number."
    if option["type"] == "integer" or default.isdecimal():
        number = _number(value)
        return None if number is not None and number.is_integer() else "It must be a whole number."
    return None


def _setting(name: str) -> str:
    return name.removeprefix(PREFIX).lower().replace("__", ".", 1)


def _number(value: str) -> float | None:
    try:
        return float(value)
    except ValueError:
        return None


def _time_zone_problem(value: str) -> str | None:
    """Airflow itself uses UTC in place of an unknown zone, and does not say so."""
    if value.lower() == "utc" or value == "system" or value in _time_zones():
        return None
    nearest = difflib.get_close_matches(value, _time_zones(), n=1)
    advice = f"Did you mean {nearest[0]}?" if nearest else "Use a name such as Asia/Seoul."
    return f"There is no time zone {value!r}, so Airflow uses UTC. {advice}"


@functools.cache
def _time_zones() -> set[str]:
    return zoneinfo.available_timezones()


@functools.cache
def _options() -> dict[str, Any]:
    """Airflow's table of its settings, which can be read without importing Airflow."""
    table = distribution("apache-airflow-core").locate_file("airflow/config_templates/config.yml")
    loader = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
    sections = yaml.load(Path(str(table)).read_bytes(), loader)
    return {
        f"{section}.{key}": option
        for section, content in sections.items()
        for key, option in content["options"].items()
    }
