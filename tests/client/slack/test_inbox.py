import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from IPython.lib.pretty import pretty

from lab.client.inbox import Inbox
from lab.course.layout import workspace_at
from lab.errors import BadInput, LabFault, NotRunning, Stuck
from lab.server.inbox.store import Store
from lab.teaching.execute import LINK_TO_UI
from tests.server.inbox.process import serve


def test_the_view_shows_the_newest_and_counts_the_rest(server):
    assert str(server.inbox) == "No Slack messages"
    for number in range(7):
        server.post({"text": f"post {number}"})
    messages = server.inbox.messages()
    assert [message.text for message in messages] == [f"post {n}" for n in range(7)]
    for view in (str(messages), pretty(messages), server.inbox._repr_html_()):
        assert "7 Slack messages: the newest 5 shown, 2 older left out" in view
        assert "post 2" in view
        assert "post 1" not in view
    assert str(messages[-1:]) == "1 Slack message\n\n#alerts\n  post 6"


def test_each_view_links_to_the_page_once_and_a_saved_lesson_drops_the_link(server):
    url = "http://127.0.0.1:8080/lab/slack"
    inbox = Inbox(server.url, server.secret, server.url, page_url=url)
    empty = inbox.messages()
    server.post({"text": "first"})
    server.post({"text": "second"})
    for view in (empty, inbox, inbox.messages(), inbox.messages()[1:], inbox.wait_for("first")):
        html = view._repr_html_()
        assert (html.count(f'href="{url}"'), html.count(">Open the Slack inbox<")) == (1, 1)
        assert "inbox" not in LINK_TO_UI.sub("", html)
        assert url not in str(view)


def test_the_page_is_under_the_address_that_a_browser_has_for_airflow(tmp_path):
    workspace = workspace_at(tmp_path)
    assert Inbox.of(workspace).url == f"http://127.0.0.1:{workspace.state.api_port}/lab/slack"
    workspace.remember(public_url="https://hub.example.org/user/me/airflow")
    assert Inbox.of(workspace).url == "https://hub.example.org/user/me/airflow/lab/slack"


def test_the_url_fixes_the_channel(server):
    server.post({"text": "x", "channel": "#other", "username": "bot"}, channel="#장애")
    assert str(server.inbox.messages()[0]) == (
        "#장애\n  x\n  (Ignored channel, username: a webhook's channel, name and icon are fixed.)"
    )


def test_since_takes_a_time_in_any_zone_or_a_run(server):
    server.post({"text": "alert: old"})
    began = datetime.now(ZoneInfo("Asia/Seoul"))
    server.post({"text": "alert: new"})
    assert server.inbox.wait_for("alert").text == "alert: old"
    for since in (began, SimpleNamespace(began=began)):
        [message] = server.inbox.messages(since)
        assert began <= message.received_at <= datetime.now(UTC)
        assert server.inbox.wait_for("alert", since=since).text == "alert: new"


@pytest.fixture(params=[3600, -3600], ids=["ahead", "behind"])
def other_machine(request, tmp_path):
    """An inbox whose clock is an hour off, as in a virtual machine that has slept."""
    program = (
        f"import runpy, time; real = time.time; time.time = lambda: real() + {request.param};"
        "runpy.run_module('lab.server.inbox', run_name='__main__')"
    )
    yield from serve(tmp_path, launch=("-c", program))


def test_since_holds_when_the_inbox_has_another_clock(other_machine):
    inbox = other_machine.inbox
    other_machine.post({"text": "alert"})
    minute, here, there = timedelta(minutes=1), datetime.now(UTC), inbox.messages()[0].received_at
    assert abs(there - here) > 30 * minute
    for shift, expected in ((-minute, 1), (minute, 0)):
        run = SimpleNamespace(began=there + shift)
        for since in (here + shift, there + shift, run):
            assert len(inbox.messages(since)) == expected
    just_before = datetime.now(UTC)
    other_machine.post({"text": "prompt"})
    assert inbox.wait_for("prompt", since=just_before, timeout=0)


def test_a_timeout_of_none_is_the_default(server, monkeypatch):
    monkeypatch.setattr("lab.client.inbox.WAIT_TIMEOUT", 0.01)
    with pytest.raises(Stuck, match=r"within 0\.01 s"):
        server.inbox.wait_for("x", timeout=None)


def test_every_page_is_read(server):
    for number in range(60):
        server.post({"text": f"{number:<40000}"})
    assert [int(message.text) for message in server.inbox.messages()] == list(range(60))
    assert int(server.inbox.wait_for("59").text) == 59


def test_wait_for_looks_in_blocks_as_sent_and_as_read(server):
    text = {"type": "mrkdwn", "text": "*Task:* a &amp; b <@U1>"}
    server.post({"blocks": [{"type": "section", "text": text}]})
    for wanted in ("Task: a & b", "<@U1>"):
        assert server.inbox.wait_for(wanted, timeout=0).text == ""
    with pytest.raises(Stuck):
        server.inbox.wait_for("section", timeout=0)


def test_wait_for_sees_a_later_post_even_after_a_clear(server):
    def later():
        server.inbox.clear()
        server.post({"text": "wanted"})

    server.post({"text": "other"})
    timer = threading.Timer(0.2, later)
    timer.start()
    assert server.inbox.wait_for("wanted").text == "wanted"
    timer.join()


def test_giving_up_names_what_arrived_once_and_where_to_look(server):
    server.post({"text": "something else"})
    server.post({"blocks": "failed_job"})
    with pytest.raises(Stuck) as caught:
        server.inbox.wait_for("failed_job", timeout=0.1)
    assert caught.value.evidence == (
        "What did arrive:\n#alerts: something else\nThe inbox refused a post with invalid_blocks"
    )
    assert "run.alerts()" in caught.value.next_step


def test_clear_ends_a_rate_limit(server):
    server.inbox.rate_limit(posts=9)
    server.inbox.clear()
    assert server.post({"text": "x"}).status_code == 200


def test_urls_hide_the_secret_when_displayed():
    inbox = Inbox("http://127.0.0.1:1", "hush", "http://inbox:2/")
    assert inbox.webhook_url() == "http://127.0.0.1:1/services/alerts/hush"
    url = inbox.connection_url("ops")
    assert url == "http://inbox:2/services/ops/hush"
    assert pretty(url) == "'http://inbox:2/services/ops/***'"
    assert "hush" not in pretty({"password": url})


@pytest.mark.parametrize(
    "call",
    [
        lambda inbox: inbox.messages(since=datetime(2022, 10, 2)),
        lambda inbox: inbox.messages(since="yesterday"),
        lambda inbox: inbox.wait_for(None),
        lambda inbox: inbox.wait_for("x", timeout=float("nan")),
        lambda inbox: inbox.rate_limit(posts=-1),
        lambda inbox: inbox.rate_limit(retry_after=0.5),
        lambda inbox: inbox.webhook_url("a/b"),
    ],
)
def test_bad_arguments(server, call):
    with pytest.raises(BadInput):
        call(server.inbox)


def test_a_wrong_secret_is_the_labs_fault(server):
    with pytest.raises(LabFault, match="403 invalid_token"):
        Inbox(server.url, "wrong", server.url).messages()


def test_a_stopped_inbox_ends_a_wait(own_server):
    own_server.kill()
    with pytest.raises(NotRunning) as caught:
        own_server.inbox.wait_for("x")
    assert own_server.secret not in str(caught.value)


def test_proxy_variables_are_ignored(server, own_server, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", own_server.url)
    server.post({"text": "direct"})
    assert server.inbox.messages()[0].text == "direct"


def test_messages_stored_by_the_first_release_are_read(tmp_path):
    with closing(sqlite3.connect(tmp_path / "inbox.db")) as db, db:
        db.execute(
            "CREATE TABLE message (id INTEGER PRIMARY KEY AUTOINCREMENT,"
            " received_at REAL NOT NULL, channel TEXT NOT NULL, payload TEXT NOT NULL)"
        )
        db.execute("""INSERT INTO message VALUES (1, 1, 'alerts', '{"text": "old"}')""")
    store = Store(tmp_path / "inbox.db")
    store.add("alerts", {"text": "new"}, "dag/run")
    found = [(one["payload"]["text"], one["sender"]) for one in store.page(0, 0)["messages"]]
    assert found == [("old", ""), ("new", "dag/run")]
