"""What the server sends to the inbox's page. tests/notebook/test_slack_page.py opens the page."""

import base64
import hashlib
import re
from html.parser import HTMLParser
from urllib.parse import quote

import pytest

from tests.display.test_slack import everywhere
from tests.server.inbox.page import fill, post_message, serving_page


@pytest.fixture(scope="module")
def url(shared_server):
    with serving_page(shared_server) as url:
        yield url


@pytest.fixture
def latest(server, url):
    return lambda **query: server.http.get(f"{url}/latest", params=query).raise_for_status().json()


class Drawn(HTMLParser):
    def __init__(self, message):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(message["html"])
        self.links = [value for name, value in self.attributes if name == "href"]

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def numbers(reply):
    return [int(re.search(r"post (\d+)", each["html"])[1]) for each in reply["messages"]]


def test_the_policy_lets_only_the_pages_own_script_run_and_nothing_load(server, url):
    reply = server.http.get(url)
    policy = dict(
        rule.split(" ", 1) for rule in reply.headers["Content-Security-Policy"].split("; ")
    )
    [script] = re.findall(r"<script>(.*?)</script>", reply.text, re.S)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    assert policy["script-src"] == f"'sha256-{digest}'"
    assert (policy["default-src"], policy["img-src"]) == ("'none'", "data:")
    assert re.findall(r'(?:src|href)="(?!data:)([^"]*)', reply.text) == ["../"]  # Airflow's UI
    assert reply.headers["Cache-Control"] == "no-store"


def test_a_message_is_drawn_as_in_a_notebook(server, latest):
    server.post(everywhere("*x* :fire:"))
    [on_page], [in_notebook] = latest()["messages"], server.inbox.messages()
    view = in_notebook._repr_html_()
    content = view[view.index("<div><b>Airflow") :].rsplit("</div>", 3)[0]  # without its card
    assert "🔥" in content
    assert content.strip() in on_page["html"]


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=https://example.com/x.png onerror=alert(1)>",
        '"><a href="javascript:alert(1)">x</a>',
        "<javascript:alert(1)|x>",
        "javascript:alert(1)",
        "red;background:url(https://example.com/x.png)",
    ],
)
def test_hostile_text_stays_text_wherever_it_is(server, latest, text):
    server.post(everywhere(text), headers={"X-Airflow-Run": quote(f"dag/{text}")})
    post_message(server, channel="alerts", text=text, username=text, thread_ts=text)
    for message in (messages := latest()["messages"]):
        drawn = Drawn(message)
        assert drawn.tags <= {"div", "span", "a", "b", "pre"}
        names = {name for name, _ in drawn.attributes}
        assert names <= {"style", "class", "href", "target", "aria-hidden"}
        assert all(re.match(r"https://|/dags/dag/runs/[\w%.-]+$", link) for link in drawn.links)
        assert not any("url(" in value for name, value in drawn.attributes if name == "style")
        assert text in drawn.text
    assert len(messages) == 2


def test_secrets_are_masked_in_every_field(server, url):
    secret, token = server.secret, "xoxb-1234-sample"
    server.post(everywhere(f"{secret} {token}"), secret, headers={"X-Airflow-Run": f"a/{secret}"})
    post_message(server, channel=secret, text="x", username=secret, thread_ts=secret)
    reply = server.http.get(f"{url}/latest")
    assert secret not in reply.text
    assert token not in reply.text
    [channel] = reply.json()["channels"]
    assert channel["name"] == "#***"
    assert len(server.http.get(f"{url}/latest?channel={channel['id']}").json()["messages"]) == 2


def test_a_message_from_a_task_links_to_its_run(server, latest):
    server.post({"text": "x"}, headers={"X-Airflow-Run": quote("shop/manual__00:00+00:00")})
    [message] = latest()["messages"]
    assert Drawn(message).links == ["/dags/shop/runs/manual__00%3A00%2B00%3A00"]
    assert "Posted by shop, run manual__00:00+00:00" in Drawn(message).text


def test_a_reply_names_its_parent_only_within_its_channel(server, latest):
    ts = post_message(server, channel="alerts", text="down")
    for channel in ("alerts", "other"):
        post_message(server, channel=channel, text="up", thread_ts=ts)
    parent, reply, elsewhere = latest()["messages"]
    assert (parent["thread"], reply["thread"]) == ("", parent["ts"])
    assert elsewhere["thread"] not in ("", parent["ts"])


def test_thousands_of_messages_are_sent_fifty_at_a_time(server, latest):
    fill(server, ["post 0"], "quiet")
    fill(server, [f"post {number}" for number in range(1, 5000)])
    newest = latest()
    assert (numbers(newest), newest["more"]) == (list(range(4950, 5000)), True)
    assert numbers(latest(before=newest["messages"][0]["id"])) == list(range(4900, 4950))
    assert numbers(latest(after=newest["last_id"] - 2)) == [4998, 4999]
    assert latest(after=newest["last_id"])["messages"] == []
    alerts, quiet = newest["channels"]
    assert (alerts["name"], alerts["count"], quiet["count"]) == ("#alerts", 4999, 1)
    only = latest(channel=quiet["id"])
    assert (numbers(only), only["more"]) == ([0], False)


def test_long_messages_are_sent_fewer_at_a_time(server, latest):
    fill(server, [f"post {number} ".ljust(40_000, "x") for number in range(9)])
    assert (numbers(reply := latest()), reply["more"]) == ([4, 5, 6, 7, 8], True)


def test_the_generation_changes_only_when_messages_are_deleted(server, latest):
    server.post({"text": "first"})
    before = latest()["generation"]
    server.post({"text": "second"})
    assert latest()["generation"] == before
    server.inbox.clear()
    server.post({"text": "first"})
    assert latest()["generation"] != before


def test_a_refusal_shows_until_a_post_is_accepted(server, latest):
    server.post({"blocks": "wrong"})
    assert latest()["refused"] == "invalid_blocks"
    server.post({"text": "right"})
    assert latest()["refused"] == ""


@pytest.mark.parametrize("value", ["x", "-1", str(2**63)])
def test_an_id_that_cannot_be_is_refused(server, url, value):
    assert server.http.get(f"{url}/latest?after={value}").status_code == 422


def test_the_inbox_itself_wants_its_secret(server):
    assert server.http.get(f"{server.url}/latest").status_code == 403


def test_a_stopped_inbox_is_named_without_its_secret(own_server):
    with serving_page(own_server) as url:
        own_server.kill()
        reply = own_server.http.get(f"{url}/latest")
    assert reply.status_code == 502
    assert "the Slack inbox does not answer" in reply.json()["problem"]
    assert own_server.secret not in reply.text
