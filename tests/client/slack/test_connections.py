"""Where each Slack connection leads, on the real Airflow.

A connection that could lead to the real Slack is only inspected. Nothing is ever sent with one.
"""

import contextlib
import json
from pathlib import Path

import pytest

import lab
from lab.client import connections

pytestmark = pytest.mark.both_runtimes

PART = "T000/B000/XXXX"
REAL = f"https://hooks.slack.com/services/{PART}"
REAL_API = "https://slack.com/api/"
PROXY = "http://proxy.invalid"
BY_HAND = {
    "route_part": {"password": PART},
    "route_no_scheme": {"password": REAL.removeprefix("https://")},
    "route_cut": {"password": REAL.removesuffix("/XXXX")},
    "route_blanks": {"password": PART, "host": "", "schema": "https", "extra": '{"base_url": ""}'},
    "route_mixed": {"password": "alerts/0123abcd", "host": "hooks.slack.com/services"},
    "route_whole": {"password": REAL},
    "route_split": {"password": PART, "host": "https://hooks.slack.com/services"},
    "route_token": {"conn_type": "slack", "password": "xoxb-0"},
    "route_named": {"password": "xoxb-0", "extra": json.dumps({"base_url": REAL_API})},
    "route_own_before": {"password": REAL, "description": "Posts to a webhook URL of your own"},
}
TO_INBOX = ["slack_connection", "slack_from_env", "route_made", "route_before", "route_moved"]


@pytest.fixture(scope="module")
def started(module_af):
    af = module_af
    inbox = af.slack.url_for_airflow
    # As the first release stored them: with no base_url, and once with the inbox on another port.
    described = "Posts to #alerts in the lab's inbox at {}".format
    stored = BY_HAND | {
        "route_before": {"password": af.slack.connection_url(), "description": described(inbox)},
        "route_moved": {
            "password": "http://127.0.0.1:1/services/alerts/old",
            "description": described("http://127.0.0.1:1"),
            "extra": '{"timeout": 7}',
        },
    }
    entities = [
        {"connection_id": conn_id, "conn_type": "slackwebhook"} | fields
        for conn_id, fields in stored.items()
    ]
    action = {"action": "create", "action_on_existence": "overwrite", "entities": entities}
    af.api.patch("/connections", {"actions": [action]})
    af.connect_slack("route_made", channel="made")
    af.connect_slack("route_own", url=REAL)
    connections.keep_current(af._local, af.slack)

    conn_ids = sorted({*stored, *TO_INBOX, "route_own"})
    conf = {"conn_ids": conn_ids, "inbox": inbox, "proxy": PROXY}
    dags = af.add_dag(Path(__file__).parent / "dags" / "slack_routes.py")
    runs = {dag.dag_id: dag.trigger(conf) for dag in dags}
    yield {dag_id: run.wait() for dag_id, run in runs.items()}
    for conn_id in conn_ids:
        if conn_id.startswith("route_"):
            with contextlib.suppress(lab.NotFound):
                af.api.delete(f"/connections/{conn_id}")


@pytest.fixture(scope="module")
def routes(started):
    """By hook and connection, where its sync and its async client both lead."""
    found = started["slack_routes"]["inspect"].xcom()
    assert [name for name, sync, asynchronous in found if sync != asynchronous] == []
    return {name: sync for name, sync, _ in found}


@pytest.mark.parametrize("conn_id", TO_INBOX)
def test_the_labs_connections_lead_both_hooks_to_the_inbox_past_a_proxy(module_af, routes, conn_id):
    inbox = module_af.slack
    webhook = inbox.connection_url("made" if conn_id == "route_made" else "alerts")
    assert routes[f"webhook {conn_id}"] == {"url": webhook, "proxy": None}
    assert routes[f"api {conn_id}"] == {"url": f"{inbox.url_for_airflow}/api/", "proxy": None}
    assert "holds a webhook URL" in routes[f"named {conn_id}"]["refused"]


def test_an_update_keeps_what_the_user_added(module_af, started):
    assert json.loads(module_af.api.get("/connections/route_moved")["extra"])["timeout"] == 7


def test_every_operator_and_notifier_posts_to_the_inbox(module_af, started):
    run = started["slack_senders"]
    assert run["send"].xcom() is True  # the hook's own test, which calls auth.test
    sent = [one for one in module_af.slack.messages(since=run) if "route: " in one]
    assert [(one.channel, one.text.removeprefix("route: ")) for one in sent] == [
        ("ops", "API operator"),
        ("made", "webhook operator"),
        *[("general", "API notifier")] * 2,
        *[("made", "webhook notifier")] * 2,
    ]


@pytest.mark.parametrize("kind", ["part", "no_scheme", "cut", "blanks", "mixed", "token"])
def test_a_part_of_a_url_gives_no_client(routes, kind):
    assert "only a part of a webhook URL" in routes[f"webhook route_{kind}"]["refused"]
    assert "refused" in routes[f"api route_{kind}"]


def test_a_token_gives_a_client_only_where_the_real_slack_is_named(routes):
    assert "has no base_url" in routes["api route_token"]["refused"]
    real = {"url": REAL_API, "proxy": PROXY}
    assert routes["api route_named"] == routes["named route_token"] == real


@pytest.mark.parametrize("kind", ["whole", "split", "own", "own_before"])
def test_a_whole_real_url_is_kept(routes, kind):
    assert routes[f"webhook route_{kind}"] == {"url": REAL, "proxy": PROXY}


@pytest.mark.parametrize("kind", ["own", "own_before"])
def test_the_api_hook_stays_here_with_a_webhook_of_your_own(module_af, routes, kind):
    assert routes[f"api route_{kind}"]["url"] == f"{module_af.slack.url_for_airflow}/api/"


def test_the_learner_is_told_why_at_once(started):
    task = started["slack_routes"]["told_why"]
    assert (task.state, task.tries) == ("failed", 1)
    shown = str(task.log())
    assert "kept this message from the real Slack: connection 'route_part'" in shown
    assert 'af.connect_slack("route_part")' in shown
    assert PART not in shown


@pytest.mark.macos_paths
def test_the_guard_is_there_in_a_task_that_starts_as_a_new_program(routes):
    assert "refused" in routes["webhook route_part"]
    assert "refused" in routes["api route_token"]
