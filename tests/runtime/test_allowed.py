"""Which of a repository's connections are used, and what the user can allow."""

import json

import pytest

import lab
from lab.client import project_settings as client
from lab.course.layout import project_at
from lab.runtime import allowed, project_settings

SLACK_LINK = {"runbook": "https://ours.slack.com/archives/C1"}


@pytest.fixture
def repository(tmp_path):
    (tmp_path / "dags").mkdir()

    def repository(env=""):
        (tmp_path / ".env").write_text(env)
        return project_at(tmp_path)

    return repository


@pytest.mark.parametrize(
    ("connection", "fate"),
    [
        ("sqlite:///include/shop.db", "in use"),
        ("postgres://me:pw@127.0.0.1:5432/shop", "in use"),
        ("postgres://0.0.0.0/shop", "in use"),
        ("http://https://localhost:8443", "in use"),
        ("generic://:key@", "in use"),
        ("aws://?endpoint_url=http%3A%2F%2Flocalhost%3A9000", "in use"),
        ({"conn_type": "duckdb", "host": "include/shop.duckdb"}, "in use"),
        ({"conn_type": "postgres", "host": "/var/run/postgresql"}, "in use"),
        ({"conn_type": "postgres", "host": "localhost", "extra": SLACK_LINK}, "in use"),
        ("aws://key:secret@", "withheld"),
        ("aws://key:secret@localhost", "withheld"),
        ("google-cloud-platform://?proxy=http%3A%2F%2Flocalhost%3A3128", "withheld"),
        ("databricks://localhost", "withheld"),
        ("smtp://localhost:25", "withheld"),
        ("oracle://localhost?dsn=db.invalid%3A1521%2Fshop", "withheld"),
        ({"conn_type": "duckdb", "host": "md:shop"}, "withheld"),
        ("postgres://me:pw@db.invalid/shop", "withheld"),
        ("postgres://localhost.db.invalid/shop", "withheld"),
        ("postgres://localhost/shop?hostaddr=192.0.2.1", "withheld"),
        ("slack://:xoxb-sample@", "inbox"),
        ("generic://:xoxb-sample@", "inbox"),
        ("slackwebhook://:T0%2FB0%2Fsample@", "inbox"),
        ({"conn_type": "http", "host": "https://hooks.slack.com/services"}, "inbox"),
        ({"conn_type": "generic", "password": "https://hooks.slack.com/x"}, "inbox"),
    ],
)
def test_where_its_hook_would_go_decides_a_connections_fate(repository, connection, fate):
    text = connection if isinstance(connection, str) else json.dumps(connection)
    note, _about_hosts = client.notes(repository(f"AIRFLOW_CONN_ONE='{text}'"))
    assert fate in note.splitlines()[0]


def test_naming_a_connection_allows_that_host_alone(repository):
    line = "AIRFLOW_CONN_DB=postgres://me:hunter2@{}:5433/shop\nAIRFLOW_CONN_CHAT=slack://:x@"
    workspace = repository(line.format("test.invalid"))
    assert "withheld:\n  db  (postgres at test.invalid:5433)" in client.notes(workspace)[1]
    allowed.change(workspace, connections=["db"])
    assert "in use:\n  db  (postgres at test.invalid:5433)" in client.notes(workspace)[1]
    assert "withheld" in client.notes(repository(line.format("live.invalid")))[1]
    with pytest.raises(lab.NotFound, match="Did you mean 'db'"):
        allowed.change(workspace, connections=["dbb"])
    with pytest.raises(lab.BadInput, match="connect_slack"):
        allowed.change(workspace, connections=["chat"])


def test_connections_that_were_named_under_the_last_release_stay_named(repository):
    workspace = repository("AIRFLOW_CONN_DB=postgres://db.invalid:5432\nAIRFLOW_CONN_S3=aws://a:b@")
    workspace.history.mkdir(parents=True)
    named = {"db": "postgres at db.invalid", "s3": "aws"}
    workspace.allowed_file.write_text(json.dumps({"format": 1, "connections": named}))
    assert allowed.withheld(workspace, project_settings.read(workspace)) == {}


def test_a_host_may_be_given_as_it_is_pasted(repository):
    workspace = repository()
    allowed.change(workspace, ["https://API.example.com:8443/v1", "*.example.org", "[fd00::1]:80"])
    allowed.change(workspace, "api.example.com")
    assert allowed.read(workspace).hosts == ["api.example.com", "*.example.org", "fd00::1"]


@pytest.mark.parametrize("host", ["", "a.com,b.com", "a b", "10.*", 7])
def test_what_is_no_host_is_refused_before_anything_starts(repository, host):
    workspace = repository()
    with pytest.raises(lab.BadInput, match="is not a host"):
        lab.start(project=workspace.root, allow_hosts=[host])
    assert not workspace.private.exists()
