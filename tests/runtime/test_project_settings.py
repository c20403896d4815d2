"""A repository's .env and airflow_settings.yaml, read with no Airflow."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import lab
from lab.client import project_settings as client
from lab.course.layout import project_at
from lab.runtime import project_settings, settings
from lab.runtime.project_settings import airflow_options

ENV = """\
# settings
export AIRFLOW_VAR_CITY="서울 특별시"
AIRFLOW_VAR_LIMITS='{"rows": 5}'

BUCKET=exports # ours
"""
YAML = """\
airflow:
  connections:
    - conn_id:
      conn_type:
      conn_extra:
        example_extra_field: example-value
    - &local
      conn_id: local
      conn_type: postgres
      conn_host: localhost
      conn_password: 0123
      conn_port: 5432
      conn_extra: {sslmode: disable, timeout: 3}
    - <<: *local
      conn_id: twin
  pools:
    - pool_name: warehouse
      pool_slot: 2
  variables:
    - {variable_name: answer, variable_value: no}
    - {variable_name: version, variable_value: 1.10}
    - {variable_name: blank, variable_value: }
    - {variable_name: CITY, variable_value: overruled}
    - variable_name: shops
      variable_value: {부산: [1, true]}
"""


@pytest.fixture
def repository(tmp_path):
    (tmp_path / "dags").mkdir()

    def repository(env="", yaml="", encode=str.encode):
        (tmp_path / ".env").write_bytes(encode(env))
        (tmp_path / "airflow_settings.yaml").write_bytes(encode(yaml))
        return project_at(tmp_path)

    return repository


@pytest.mark.parametrize(
    "encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_values_come_as_they_were_written_also_from_windows(repository, encode):
    found = project_settings.read(repository(ENV, YAML, encode))
    assert {key: variable.value for key, variable in found.variables.items()} == {
        "answer": "no",
        "version": "1.10",
        "shops": '{"부산": [1, true]}',
        "city": "서울 특별시",
        "limits": '{"rows": 5}',
    }
    assert {name: pool.slots for name, pool in found.pools.items()} == {"warehouse": 2}
    assert found.environment == {
        "BUCKET": "exports",
        "AIRFLOW_VAR_CITY": "서울 특별시",
        "AIRFLOW_VAR_LIMITS": '{"rows": 5}',
    }
    assert "서울" not in repr(found)
    assert list(found.connections) == ["local", "twin"]
    twin = found.connections["twin"].fields
    assert (twin["password"], twin["port"]) == ("0123", 5432)
    assert twin["extra"] == {"sslmode": "disable", "timeout": 3}


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("utf-16", "line 1.*UTF-16"), ("utf-16-le", "line 1.*UTF-16"), ("cp949", "line 25.*CP949")],
)
def test_another_encoding_is_named(repository, encoding, words):
    with pytest.raises(lab.BadInput, match=rf"(?s)\.yaml is not saved as UTF-8.*{words}"):
        project_settings.read(repository(ENV, YAML, lambda text: text.encode(encoding)))


def test_a_reference_gets_the_shells_value_and_the_projects_folder(repository, monkeypatch):
    monkeypatch.setenv("TEAM", "data")
    workspace = repository("TEAM\nKEYS=${PWD}/$TEAM")
    environment = project_settings.read(workspace).environment
    assert environment == {"TEAM": "data", "KEYS": f"{workspace.root}/data"}


def section(name, *lines):
    """A file with one entry, which starts on line 3."""
    return f"airflow:\n  {name}:\n  - " + "\n    ".join(lines) + "\n"


def connection(*lines):
    return section("connections", "conn_id: db", "conn_type: postgres", *lines)


@pytest.mark.parametrize(
    ("written", "value", "has_note"),
    [
        ("[NO, SE, 01234, 1.10]", ["NO", "SE", "01234", "1.10"], True),
        ("012345670123", "012345670123", True),
        ("[0x1F, 1e3, 1_000, +82]", ["0x1F", "1e3", "1_000", "+82"], True),
        (
            "[12:30, 2026-01-02, on, .inf, 1.2.3]",
            ["12:30", "2026-01-02", "on", ".inf", "1.2.3"],
            False,
        ),
        ("[3, -1.5, False, ~, '3', !!str 3]", [3, -1.5, False, None, "3", "3"], False),
        ("{no: {010: '!a'}}", {"no": {"010": "!a"}}, False),
    ],
)
def test_a_value_inside_an_extra_or_a_variable_is_as_written(repository, written, value, has_note):
    text = connection("conn_extra:", f"  key: {written}")
    text += f"  variables:\n  - variable_name: v\n    variable_value:\n    - {written}"
    read = project_settings.read(repository(yaml=text))
    assert read.connections["db"].fields["extra"] == {"key": value}
    assert json.loads(read.variables["v"].value) == [value]
    places = [note.split(":")[0] for note in read.notes]
    assert places == ([f"airflow_settings.yaml, line {n}" for n in (6, 10)] if has_note else [])


def test_a_connection_has_the_fields_that_it_has_at_work(repository):
    uri = "http://localhost?X-Api-Version=2&verify=false"
    text = section("connections", "conn_id: by_uri", f"conn_uri: {uri}", "conn_port: 0")
    text += "  - {conn_id: exported, conn_type: postgresql, conn_port: 0, conn_uri: ''}"
    env = f"AIRFLOW_CONN_A={uri}\nAIRFLOW_CONN_B={json.dumps({'uri': uri})}"
    read = project_settings.read(repository(env, text))
    for conn_id in ("a", "b", "by_uri"):
        assert read.connections[conn_id].fields["extra"] == {
            "X-Api-Version": "2",
            "verify": "false",
        }
    exported = read.connections["exported"].fields
    assert (exported["conn_type"], exported["port"], read.notes) == ("postgresql", None, [])


@pytest.mark.parametrize(
    ("files", "kept", "words"),
    [
        ({"env": '\nAIRFLOW_CONN_A={"password": "hunter2"}'}, ["a"], "2: .*gets `generic`"),
        ({"env": "AIRFLOW_CONN_A=hunter2\nAIRFLOW_CONN_B=fs://"}, ["b"], "1: Connection a is skip"),
        ({"env": "AIRFLOW_CONN_DB=x://a:hunter2/@", "yaml": connection()}, ["db"], "1: .*port"),
        ({"env": "AIRFLOW_VAR_key=hunter2"}, [], "1: .*only under the name AIRFLOW_VAR_KEY"),
        ({"yaml": section("pools", "pool_name: a")}, [], "3: Pool a is skipped"),
        ({"yaml": section("pools", "pool_name: a", "pool_slot: 0")}, [], "3: Pool a is skipped"),
        ({"yaml": section("variables", "variable_name: a")}, [], "3: Variable a is skipped"),
        ({"yaml": section("variables", "{variable_name: a, variable_value: ''}")}, [], "3: Var"),
        ({"yaml": section("variables", "{variable_name: a, variable_value: true}")}, ["a"], "3: A"),
        ({"yaml": section("connections", "conn_id: a", "conn_host: b")}, [], "3: .*conn_type"),
        ({"yaml": section("connections", "conn_id: a", "conn_uri: hunter2")}, [], "3: .*skipped"),
        ({"yaml": connection("conn_uri: x://:hunter2@")}, ["db"], "3: The conn_uri of db is skip"),
        ({"yaml": connection("conn_pasword: hunter2")}, ["db"], "5: .*mean conn_password"),
        ({"yaml": connection("conn_password: #hunter2")}, ["db"], "5: .*starts a comment"),
        ({"yaml": connection("hunter2:")}, ["db"], "5: .*It takes conn_id"),
    ],
)
def test_what_work_accepts_or_skips_stops_nothing_and_gets_a_note(repository, files, kept, words):
    workspace = repository(**files)
    read = project_settings.read(workspace)
    assert [*read.connections, *read.pools, *read.variables] == kept
    [note] = read.notes
    assert re.match(rf"(\.env|airflow_settings\.yaml), line {words}", note)
    assert "hunter2" not in note
    assert note in client.notes(workspace)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"env": 'A=1\n\nB="hunter2\nC=3\n'}, r"\.env, line 3.*quote"),
        ({"env": "A=1\nB hunter2\n"}, r"\.env, line 2.*NAME=value"),
        ({"env": "A=" + "x" * 1_000_000}, "the limit is 1,000,000"),
        ({"yaml": "airflow:\n\tpools: hunter2\n"}, "line 2.*not valid YAML"),
        ({"yaml": "airflow:\n \x07"}, "line 2.*not valid YAML"),
        ({"yaml": "- hunter2"}, "line 1.*name: value"),
        ({"yaml": "airflow:\npools: []"}, "`pools` must be indented under"),
        ({"yaml": connection() + "\xa0\xa0conn_password: hunter2"}, "line 5.*plain spaces"),
        ({"yaml": "airflow:\n  pool: []"}, "and not `pool`"),
        ({"yaml": "airflow:\n  pools:\n    pool_name: a"}, "line 3.*must be a list"),
        ({"yaml": "airflow:\n  pools:\n  - name: a"}, "line 3.*no pool_name"),
        ({"yaml": "airflow:\n  pools:\n  - {pool_name: a, pool_slot: two}"}, "whole number"),
        ({"yaml": "airflow:\n  pools:\n  - pool_name: a\n    pool_name: b"}, "line 4.*twice"),
        ({"yaml": connection("conn_password: !hunter2")}, "line 5.*single quotes"),
        ({"yaml": connection("conn_password: !hunter2!a")}, "line 5.*single quotes"),
        ({"yaml": connection("conn_password: &hunter2")}, "line 5.*single quotes"),
        ({"yaml": connection("conn_password: *hunter2")}, "line 5.*single quotes"),
        ({"yaml": connection("conn_password: {hunter2}")}, "line 5.*single quotes"),
        ({"yaml": connection("conn_extra: {key: !hunter2 }")}, "line 5.*single quotes"),
        ({"yaml": connection("conn_extra: {{ hunter2 }}")}, "line 5.*single quotes"),
        ({"yaml": connection("conn_extra: &a {key: *a}")}, "an alias contains itself"),
        ({"yaml": "airflow:\n  connections:\n  - {conn_id: a, conn_port: x}"}, "a: Its port"),
    ],
)
def test_a_malformed_file_is_named_without_its_secrets_and_starts_nothing(repository, files, words):
    workspace = repository(**files)
    with pytest.raises(lab.BadInput, match=f"(?s){words}") as raised:
        lab.start(project=workspace.root)
    assert "hunter2" not in str(raised.value)
    assert not workspace.private.exists()


def test_a_setting_is_obeyed_unless_the_labs_own_airflow_depends_on_it(repository):
    ignored = [
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN",
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN_CMD",
        "AIRFLOW__CORE__SQL_ALCHEMY_CONN",
        "AIRFLOW__CORE__XCOM_BACKEND",
        "AIRFLOW__CORE__EXECUTOR",
        "AIRFLOW__CELERY__RESULT_BACKEND",
        "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION",
        "AIRFLOW__CORE__FERNET_KEY_SECRET",
        "AIRFLOW__CORE__HIDE_SENSITIVE_VAR_CONN_FIELDS",
        "AIRFLOW__API__EXPOSE_CONFIG",
        "AIRFLOW__WEBSERVER__EXPOSE_CONFIG",
        "AIRFLOW__SECRETS__BACKEND",
        "AIRFLOW__WORKERS__SECRETS_BACKEND_KWARGS_CMD",
        "AIRFLOW__LOGGING__REMOTE_LOGGING",
        "AIRFLOW_HOME",
        "AIRFLOW_CONFIG",
        "PGHOST",
        "PYTHONPATH",
    ]
    obeyed = [
        "AIRFLOW__CORE__DEFAULT_TASK_RETRIES",
        "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT",
        "AIRFLOW__COSMOS__ENABLE_TELEMETRY",
        "AIRFLOW__SOME_PROVIDER__CLIENT_SECRET",
        "AIRFLOW__SMTP__SMTP_HOST",
        "AIRFLOW__API__INSTANCE_NAME",
        "AIRFLOW_ENV",
        "PYTHON_VERSION",
    ]
    workspace = repository("".join(f"{name}=2\n" for name in ignored + obeyed))
    assert list(project_settings.read(workspace).environment) == obeyed
    note = client.notes(workspace)[-1]
    assert "ignored" in note
    assert note.split("\n  ")[1:] == ignored


def test_no_setting_of_the_labs_is_obeyed_under_any_name_and_the_choices_are_airflows(tmp_path):
    (tmp_path / "dags").mkdir()
    workspace = project_at(tmp_path)
    state = workspace.state
    own = settings.environment(
        state, workspace, home=Path(), server=Path(), api_url="", services=(), inbox_url=""
    )
    names = {name for name in own if name.startswith("AIRFLOW__")}
    names |= set(map(settings.variable, settings.secrets(state)))
    code = """if True:
        import json
        from airflow.configuration import conf
        old = {".".join(new): ".".join(old[:2]) for new, old in conf.deprecated_options.items()}
        print(json.dumps([old, {".".join(key): c for key, c in conf.enums_options.items()}]))
    """
    environment = os.environ | {"AIRFLOW_HOME": str(tmp_path / "home")}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    old_names, choices = json.loads(printed.splitlines()[-1])
    assert not list(filter(airflow_options.is_obeyed, names))
    for new, old in old_names.items():
        if not airflow_options.is_obeyed(settings.variable(new)):
            assert not airflow_options.is_obeyed(settings.variable(old)), old
    for setting, allowed in choices.items():
        if airflow_options.is_obeyed(settings.variable(setting)):
            assert sorted(airflow_options.CHOICES[setting]) == sorted(allowed)


@pytest.mark.parametrize(
    ("setting", "good", "bad", "words"),
    [
        ("core.default_timezone", "Asia/Seoul", "Asia/Seol", "Did you mean Asia/Seoul?"),
        ("core.default_timezone", "utc", "+09:00", "Airflow uses UTC"),
        ("core.default_task_retries", "3.0", "three", "a whole number"),
        ("core.default_task_execution_timeout", "", "1.5", "a whole number"),
        ("core.dagbag_import_timeout", "1.5", "1m", "a number"),
        ("scheduler.catchup_by_default", "t", "yes", "True or False"),
        ("core.dag_run_conf_overrides_params", "FALSE", "", "True or False"),
        ("core.default_task_weight_rule", "upstream", "up", "absolute, downstream, upstream"),
    ],
)
def test_a_bad_value_is_named_with_its_line(repository, setting, good, bad, words):
    name = settings.variable(setting)
    read = project_settings.read(repository(f"{name}={good}"))
    assert (read.environment, read.notes) == ({name: good}, [])
    read = project_settings.read(repository(f"# ours\n{name}={bad}"))
    [note] = read.notes
    assert note.startswith(f".env, line 2: {name} is skipped.")
    assert words in note
    assert read.environment == {}


def test_a_slack_webhook_in_the_environment_becomes_the_inboxs(repository):
    workspace = repository("""ALERTS='{"url": "https://hooks.slack.com/services/T0/B0/x"}'""")
    assert project_settings.environment(workspace, "INBOX") == {"ALERTS": '{"url": "INBOX"}'}
