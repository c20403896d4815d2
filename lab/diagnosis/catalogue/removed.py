"""What Airflow 3 has removed or left to a provider, and what to use in its place."""

import functools
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from lab.diagnosis.topics import Topic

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
# Their providers have two-part names, such as apache-airflow-providers-apache-spark.
PROVIDER_FAMILIES = {"apache", "atlassian", "cncf", "common", "dbt", "microsoft"}


@dataclass(frozen=True)
class RemovedArgument:
    """One table of removed_arguments.toml. docs/contributing.md describes the fields."""

    entry: str
    owner: str
    names: list[str]
    rule: str
    module: str = "airflow"
    because: str = "`$owner` no longer takes `$name`"
    fix: str = ""
    renamed_to: str = ""
    not_renamed_beside: str = ""
    delete_if_true: bool = False
    effect: str = ""
    topic: str = Topic.OLD_IMPORTS
    messages: list[str] = field(default_factory=list)

    @property
    def advice(self) -> str:
        return self.fix or f"Write `{self.renamed_to}=`."


@dataclass(frozen=True)
class Dropped:
    """An operator that its provider no longer has."""

    name: str
    instead: str


@functools.cache
def removed_arguments() -> dict[str, RemovedArgument]:
    tables = tomllib.loads(Path(__file__).with_name("removed_arguments.toml").read_text("utf-8"))
    return {entry: RemovedArgument(entry, **fields) for entry, fields in tables.items()}


def dropped_operator(statement: str) -> Dropped | None:
    """The first one that an import statement names."""
    for name in re.findall(r"\w+", re.sub("#.*", "", statement)):
        if name in SUCCESSORS:
            successor, change = SUCCESSORS[name]
            module, _, new = successor.rpartition(".")
            instead = f"Replace `{name}` with `{new}`, from `{module}`. {change}"
            return Dropped(name, instead.strip())
    return None


def provider_of(name: str) -> str:
    """`airflow.providers.slack` for any name in that provider. Empty for a name in none."""
    parts = name.split(".")
    if parts[:2] != ["airflow", "providers"] or len(parts) < 3:
        return ""
    return ".".join(parts[: 4 if parts[2] in PROVIDER_FAMILIES else 3])


def provider_package(name: str) -> str:
    """The package that brings a name. Empty for a name that is in no provider."""
    provider = provider_of(name)
    return provider and "apache-" + provider.replace(".", "-")
