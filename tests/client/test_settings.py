"""Variables, connections and pools, as a task on the real Airflow then finds them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest

import lab
from lab.api import connection_uri
from lab.client import variables

URIS = {
    "set_pg": "postgresql://me:p%40ss%2Fhunter2@DB.invalid:5432/shop?sslmode=require&name=a%20b",
    "set_file": "sqlite:///%2Ftmp%2FMy%20Shop.db",
    "set_host_file": "sqlite://%2Ftmp%2FMy%20Shop.db",
    "set_tls": "http://https://me:hunter2@api.invalid/v1?X-Key=hunter2&X-Version=2&verify=false",
    "set_dash": "google-cloud-platform://?__extra__=" + quote('{"key": {"a": "hunter2"}}'),
    "set_bare": "http://hunter2@api.invalid",
}
READER = """
    from airflow.sdk import Connection, Variable, dag, task

    @dag
    def set_reader():
        @task(pool="set pool")
        def read(params=None):
            def fields(found):
                names = ("conn_type", "host", "port", "schema", "login", "password")
                return [getattr(found, name) or None for name in names] + [found.extra_dejson]

            uris = params["uris"]
            return {
                "text": Variable.get("set/지역"),
                "json": Variable.get("set_json", deserialize_json=True),
                "stored": {name: fields(Connection.get(name)) for name in uris},
                "airflows": {n: fields(Connection.from_uri(uris[n], conn_id=n)) for n in uris},
            }

        read()

    set_reader()
"""


def both_forms(view):
    return str(view) + view._repr_html_()


@pytest.mark.both_runtimes
def test_a_task_finds_what_was_set_last(af, add):
    af.set_variable("set/지역", "old")
    assert str(af.set_variable("set/지역", "서울 123")) == "Variable set/지역 is '서울 123'."
    af.set_variable("set_json", {"days": [1, 2], "on": True})
    af.set_pool("set pool", 0)
    pool = af.set_pool("set pool", 2)
    assert (str(pool), pool.command) == (
        "Pool set pool has 2 slots.",
        "airflow pools set 'set pool' 2 ''",
    )
    af.set_connection("set_file", URIS["set_pg"])  # none of its fields may stay
    for conn_id, uri in URIS.items():
        shown = both_forms(af.set_connection(conn_id, uri))
        assert f"airflow connections add {conn_id}" in shown
        assert f"{af.url}/connections" in shown
        assert "hunter2" not in shown

    read = add("set_reader.py", READER).trigger({"uris": URIS}).wait()["read"].xcom()
    assert (read["text"], read["json"]) == ("서울 123", {"days": [1, 2], "on": True})
    assert read["stored"] == read["airflows"]
    assert read["stored"]["set_pg"][5] == "p@ss/hunter2"


@pytest.mark.parametrize(
    "uri",
    [
        "slack://:xoxb-0@",
        "slack://:xoxb-0@?base_url=" + quote("https://slack.com/api/", safe=""),
        "slack://:xoxb-0@slack.com",
        "slackwebhook://",
        "slackwebhook://:T0%2FB0%2FX@",
        "slackwebhook://:" + quote("https://hooks.slack.com/services/T0/B0/X", safe="") + "@",
        "http://https://:T0%2FB0%2FX@hooks.slack.com",
        json.dumps(
            {"conn_type": "slackwebhook", "password": "T0/B0/X", "host": "HOOKS.slack.com/s"}
        ),
    ],
)
def test_a_slack_connection_leads_to_the_inbox(af, uri):
    """The connection is only inspected. Nothing is sent with it."""
    shown = both_forms(af.set_connection("set_slack", uri))
    stored = af.api.get("/connections/set_slack")
    af.api.delete("/connections/set_slack")
    assert "not to the real Slack" in shown
    assert "xoxb" not in shown
    assert "B0" not in shown
    assert stored["host"] is None
    assert stored["description"].endswith(af.slack.url_for_airflow)
    assert json.loads(stored["extra"])["base_url"] == f"{af.slack.url_for_airflow}/api/"


def test_a_slack_connection_to_a_stand_in_gives_both_hooks_an_address(af):
    api_url = f"{af.slack.url_for_airflow}/api/"
    af.set_connection("set_slack", f"slack://:xoxb-0@?base_url={quote(api_url, safe='')}")
    assert af.api.get("/connections/set_slack")["host"] == api_url
    af.set_connection("set_slack", f"slackwebhook://:{quote(af.slack.connection_url(), safe='')}@")
    assert json.loads(af.api.get("/connections/set_slack")["extra"]) == {"base_url": api_url}
    af.api.delete("/connections/set_slack")


@pytest.mark.parametrize(
    ("uri", "cause"),
    [
        ("hunter2", "does not start with a type"),
        ("postgres://me:hunter2/x@db/shop", "not a port number"),
        ("postgres://me:12#hunter2@db", "has a #"),
        ("slackwebhook://:https://hunter2/x@", "inside a password"),
        ('{"password": "hunter2"', "not valid JSON"),
        ('{"password": "hunter2"}', "does not name its type"),
        ('{"conn_type": "http", "pass": "hunter2"}', "has no 'pass'"),
        ("http://host?__extra__=hunter2", "not a JSON object"),
        ("http://http://hunter2@host", "http:// twice"),
        ('{"conn_type": "http", "port": 99999999999}', "not a number up to"),
        (None, "must be a string"),
    ],
)
def test_a_bad_uri_is_refused_and_not_shown(uri, cause):
    with pytest.raises(lab.BadInput, match=cause) as refusal:
        connection_uri.fields_of(uri)
    assert "hunter2" not in str(refusal.value)


def test_other_bad_input_is_refused(stopped_af):
    af = stopped_af
    for call, *arguments in [
        (af.set_variable, "", "x"),
        (af.set_variable, "set_bad", {1, 2}),
        (af.set_variable, "set_bad", "x" * (variables.MAX_BYTES + 1)),
        (af.set_pool, None, 1),
        (af.set_pool, "set_bad", "2"),
        (af.set_pool, "set_bad", -2),
        (af.set_connection, "http://me:hunter2@host", "http://host"),
    ]:
        with pytest.raises(lab.BadInput) as refusal:
            call(*arguments)
        assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("key", "text", "shown"),
    [
        ("Supplier API-Key", "1234", "***"),
        (
            "db",
            '{"user": "me", "more": [{"password": 7}]}',
            '{"user": "me", "more": [{"password": "***"}]}',
        ),
        ("db", "postgres://me:p@ss@db/shop", "postgres://me:***@db/shop"),
        (
            "alerts",
            "https://hooks.slack.com/services/T/B/X",
            "https://hooks.slack.com/services/***",
        ),
        ("limit", "1.50", "1.50"),
    ],
)
def test_a_variable_shows_no_secret(key, text, shown):
    assert variables.masked(key, text) == shown


def test_every_name_that_airflow_hides_is_hidden(tmp_path):
    code = "from airflow.sdk._shared.secrets_masker import DEFAULT_SENSITIVE_FIELDS as f; print(*f)"
    environment = os.environ | {"AIRFLOW_HOME": str(tmp_path)}
    names = subprocess.check_output(
        [sys.executable, "-c", code], env=environment, text=True
    ).split()
    assert {variables.masked(name, "x") for name in names} == {"***"}


def test_every_import_error_is_listed_until_it_is_repaired(af):
    folder = af.workspace.added / "unimportable"
    folder.mkdir(parents=True, exist_ok=True)
    start = "from airflow.sdk import DAG, Variable\n"
    (folder / "a.py").write_text(start + "import no_such_package\n")
    (folder / "b.py").write_text(start + "Variable.get('set_at_import')\n")

    def ours():
        found = af.import_errors()
        return found, {Path(one.file).name: str(one) for one in found if folder.name in one.file}

    try:
        found, errors = ours()
        assert "no_such_package" in errors["a.py"]
        assert "Cause:" in errors["b.py"]
        assert "airflow dags list-import-errors" in found._repr_html_()
        af.set_variable("set_at_import", "here")
        (folder / "a.py").unlink()
        assert ours()[1] == {}
    finally:
        shutil.rmtree(folder)
        af.api.delete("/variables/set_at_import")
