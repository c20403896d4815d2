"""What the page needs to know, from the settings that both runtimes give the API server."""

import functools
import json
import os
from pathlib import Path

from airflow.configuration import conf

from lab import masking
from lab.server.plugin.sign_in import root_path
from lab.server.plugin.slack_page.feed import Feed, Masker
from lab.workspace import secret_store

# lab.runtime.settings gives every process this connection, whose password is the inbox's webhook.
CONNECTION = "AIRFLOW_CONN_SLACK_FROM_ENV"
KEYS = (("core", "fernet_key"), ("api", "secret_key"), ("api_auth", "jwt_secret"))


@functools.cache
def feed() -> Feed:
    inbox_url, _, path = json.loads(os.environ[CONNECTION])["password"].partition("/services/")
    secret = path.rpartition("/")[2]
    return Feed(inbox_url, secret, functools.partial(_masker, [secret, *_own()]), root_path())


def _own() -> list[str]:
    """The lab's keys, its login and, under Compose, the password of its database."""
    passwords = Path(conf.get_mandatory_value("core", "simple_auth_manager_passwords_file"))
    secrets = [conf.get_mandatory_value(*key) for key in KEYS]
    secrets += json.loads(passwords.read_bytes()).values()
    pgpass = Path(os.environ["AIRFLOW_HOME"], ".pgpass")
    if os.environ.get("PGPASSFILE") == str(pgpass):  # lab.server.container wrote it
        secrets.append(pgpass.read_text().rpartition(":")[2].strip())
    return [secret for secret in secrets if secret]


def _masker(own: list[str]) -> Masker:
    """Hides what `Workspace.masker` hides. A container cannot read the workspace's state."""
    logs = Path(conf.get_mandatory_value("logging", "base_log_folder"))
    key = conf.get_mandatory_value("core", "fernet_key")
    masking.watch(logs / secret_store.NAME, lambda: secret_store.read(logs, key))
    return masking.masker(also=own)
