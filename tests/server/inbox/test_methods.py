"""The inbox's Web API, called by Slack's own clients."""

import asyncio
import json

import pytest
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

MARKDOWN = {"type": "markdown", "text": "**bold**"}


@pytest.fixture
def client(server, no_proxy):
    made = WebClient(token=server.inbox.connection_url(), base_url=f"{server.url}/api/")
    assert made.base_url.startswith("http://127.0.0.1:")
    return made


def error_of(call, *args, **kwargs):
    with pytest.raises(SlackApiError) as caught:
        call(*args, **kwargs)
    return caught.value.response


def test_auth_test_says_who_you_are(client):
    assert client.auth_test().data.keys() >= {"ok", "url", "team", "user", "team_id", "user_id"}


def test_a_reply_finds_the_channel_and_the_thread_of_a_post(server, client):
    first = client.chat_postMessage(channel="#장애", text="down", username="Night shift")
    assert first["channel"].startswith("C")
    assert (first["message"]["text"], first["message"]["ts"]) == ("down", first["ts"])
    client.chat_postMessage(channel=first["channel"], text="up", thread_ts=first["ts"])
    post, reply = server.inbox.messages()
    assert (str(post), str(reply)) == ("#장애\n  down", "#장애\n  up\n  (A reply in a thread.)")
    assert "<b>Night shift</b>" in post._repr_html_()


def test_json_a_form_and_a_query_are_all_understood(server, client):
    fields = {"channel": "ops", "text": "*a*", "blocks": json.dumps([MARKDOWN]), "mrkdwn": False}
    client.api_call("chat.postMessage", json=fields)
    client.api_call("chat.postMessage", data=fields)
    asynchronous = AsyncWebClient(token=server.secret, base_url=client.base_url)
    asyncio.run(asynchronous.api_call("chat.postMessage", http_verb="GET", params=fields))
    server.http.post(f"{server.url}/api/chat.postMessage", data=fields | {"token": server.secret})
    payloads = [message.payload for message in server.inbox.messages()]
    assert [(sent["blocks"], sent["mrkdwn"]) for sent in payloads] == [([MARKDOWN], False)] * 4
    assert server.secret not in str(payloads)


def test_markdown_text_is_shown(server, client):
    client.api_call("chat.postMessage", json={"channel": "@oncall", "markdown_text": "# Hello"})
    assert str(server.inbox.messages()[0]) == "@oncall\n  # Hello"


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"channel": None, "text": "x"}, "invalid_arguments"),
        ({"text": ["x"]}, "invalid_arguments"),
        ({"channel": "a b", "text": "x"}, "channel_not_found"),
        ({"blocks": "[]", "attachments": "[]"}, "no_text"),
        ({"blocks": "[{"}, "invalid_blocks_format"),
        ({"blocks": [{"type": "section"}]}, "invalid_blocks"),
        ({"blocks": [MARKDOWN | {"text": "x" * 6001}] * 2}, "invalid_blocks"),
        ({"attachments": [{}] * 101}, "too_many_attachments"),
        ({"text": "x", "markdown_text": "x"}, "markdown_text_conflict"),
    ],
)
def test_an_error_has_status_200_and_slacks_code(server, client, fields, code):
    response = error_of(client.api_call, "chat.postMessage", json={"channel": "ops"} | fields)
    assert (response.status_code, response["ok"], response["error"]) == (200, False, code)
    assert len(server.inbox.messages()) == 0


@pytest.mark.parametrize(
    ("token", "code"),
    [(None, "not_authed"), ("xoxb-0", "invalid_auth"), ("http://a/services/b/c", "invalid_auth")],
)
def test_nothing_is_answered_without_the_secret(client, token, code):
    client.token = token
    assert error_of(client.auth_test)["error"] == code
    assert error_of(client.chat_postMessage, channel="ops", text="x")["error"] == code


def test_a_rate_limit_has_status_429(server, client):
    server.inbox.rate_limit(retry_after=17)
    response = error_of(client.chat_postMessage, channel="ops", text="x")
    assert (response.status_code, response["error"]) == (429, "ratelimited")
    assert response.headers["Retry-After"] == "17"


def test_any_other_method_is_named_as_not_supported(client):
    response = error_of(client.files_upload_v2, content="x", filename="x.txt")
    assert response["error"] == "method_not_supported"
    assert "files.getUploadURLExternal is not supported by the lab's inbox" in str(response)
