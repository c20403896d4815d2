"""Where a connection's hook would go. `fields` are those of Airflow's REST API, `extra` a dict."""

import json
import re
from collections.abc import Mapping
from typing import Any

from lab.masking import SLACK_TOKEN

SLACK_HOST = re.compile(r"(.+\.)?slack(-gov)?\.com\.?")
SLACK_WEBHOOK = re.compile(r"https?://hooks\.slack(?:-gov)?\.com(?![\w.-])[\w/-]*", re.I)
THIS_MACHINE = re.compile(r"(.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|::1?|/.*")  # or a socket
URL = re.compile(r"\w+://[^\s\"']+")
# Hooks that go to the connection's host and nowhere else. Any other type may ignore its host, so
# it is withheld even when that is this machine. Mail is never sent unasked, so `smtp` is not here.
BY_HOST = re.compile(
    "amqp|cassandra|clickhouse|elasticsearch|ftp|generic|https?|imap|influxdb|mongo|mssql|mysql"
    "|neo4j|opensearch|oracle|postgres|presto|qdrant|rabbitmq|redis|sftp|ssh|trino|vertica|weaviate"
)
BY_FILE = ("sqlite", "fs", "duckdb")  # their host is a path
# Entries of the extra that take the host's place.
ADDRESS_KEYS = ("host", "hostaddr", "dsn", "unix_socket", "endpoint_url", "base_url")
# Types that name no host, with their cloud's domains.
CLOUDS = {
    "aws|emr|redshift|athena": ["*.amazonaws.com"],
    "google.*|gcp.*": ["*.googleapis.com"],
    "azure.*|wasb|adls": ["*.windows.net", "*.azure.com", "login.microsoftonline.com"],
    "snowflake": ["*.snowflakecomputing.com"],
}

Fields = Mapping[str, Any]


def hosts(fields: Fields) -> list[str]:
    kind, extra = fields["conn_type"], fields["extra"]
    if kind in BY_FILE:
        return ["*.motherduck.com"] if (fields["host"] or "").startswith("md:") else []
    if kind == "aws" and extra.get("endpoint_url"):  # such as MinIO's or LocalStack's
        return [host_of(extra["endpoint_url"])]
    cloud = next((domains for kinds, domains in CLOUDS.items() if re.fullmatch(kinds, kind)), [])
    addresses = [None if cloud else fields["host"], *map(extra.get, ADDRESS_KEYS)]
    if kind == "generic":  # the DAG's own code reads it, and may use any part
        addresses += URL.findall(json.dumps(extra))
    named = (part for address in filter(None, addresses) for part in _parts(str(address)))
    return list(dict.fromkeys([*map(host_of, named), *cloud]))


def is_local(fields: Fields) -> bool:
    """Whether its hook is known to stay on this machine."""
    kind, named = fields["conn_type"], hosts(fields)
    if not named:
        return kind in (*BY_FILE, "generic")
    uses_host = kind == "aws" or BY_HOST.fullmatch(kind)
    return bool(uses_host) and all(map(THIS_MACHINE.fullmatch, named))


def is_slack(fields: Fields) -> bool:
    """Before Airflow had types for Slack, these were HTTP connections."""
    password = fields["password"] or ""
    return (
        "slack" in fields["conn_type"].lower()
        or any(map(SLACK_HOST.fullmatch, hosts(fields)))
        or bool(SLACK_WEBHOOK.search(password) or SLACK_TOKEN.match(password))
    )


def target(fields: Fields, *, with_port: bool = True) -> str:
    """Such as "postgres at localhost:5432". It holds no secret."""
    kind, port = fields["conn_type"], f":{fields['port']}" if with_port and fields["port"] else ""
    places = [host + port for host in hosts(fields) if "*" not in host]
    places += filter(None, [str(fields["extra"].get("account") or "").lower()])  # Snowflake's
    if kind in BY_FILE and not places:
        places = [fields["host"]] if fields["host"] else []
    return f"{kind} at {', '.join(places)}" if places else str(kind)


def host_of(address: str) -> str:
    """Of a URL, or of a host with or without a port. A Unix socket's path stays as it is."""
    if (address := address.strip()).startswith("/") and not address.startswith("//"):
        return address
    authority = re.split(r"[/?#]", address.split("//", 1)[-1])[0].rpartition("@")[2]
    is_bare_ipv6 = authority.count(":") > 1 and not authority.startswith("[")
    return (authority if is_bare_ipv6 else re.sub(r":\d*$", "", authority)).strip("[]").lower()


def _parts(address: str) -> list[str]:
    """An address may list several hosts, as Oracle's descriptors and PostgreSQL's lists do."""
    return re.findall(r"(?i)\bhost *= *([^\s)]+)", address) or address.split(",")
