import json
import os
import resource
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from slack_sdk.http_retry import RateLimitErrorRetryHandler
from slack_sdk.webhook import WebhookClient

from lab.errors import LabFault, Stuck
from tests.server.inbox.process import serve


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}}


def answer(response):
    return response.status_code, response.text


def texts(server):
    return [message.text for message in server.inbox.messages()]


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=5)


def head(server, *headers):
    request_line = f"POST /services/alerts/{server.secret} HTTP/1.1"
    return "\r\n".join([request_line, "Host: inbox", *headers, "", ""]).encode()


def test_slacks_own_client_posts(server, no_proxy):
    client = WebhookClient(server.inbox.webhook_url("data-team"))
    response = client.send(text="주문 실패", blocks=[section("*orders*")])
    assert (response.status_code, response.body) == (200, "ok")
    [message] = server.inbox.messages()
    assert message.channel == "data-team"
    assert message.payload == {"text": "주문 실패", "blocks": [section("*orders*")]}


def test_slacks_own_client_gets_past_a_429_only_with_a_retry_handler(server, no_proxy):
    url = server.inbox.webhook_url()
    server.inbox.rate_limit(posts=2, retry_after=0)
    assert WebhookClient(url).send(text="lost").status_code == 429
    patient = WebhookClient(url, retry_handlers=[RateLimitErrorRetryHandler()])
    assert patient.send(text="kept").status_code == 200
    assert texts(server) == ["kept"]


def test_rate_limit_counts_posts_and_says_how_long_to_wait(server):
    server.inbox.rate_limit(posts=2, retry_after=17)
    answers = [server.post({"text": str(number)}) for number in range(3)]
    assert [each.status_code for each in answers] == [429, 429, 200]
    assert answers[0].headers["Retry-After"] == "17"


FORM = {"Content-Type": "application/x-www-form-urlencoded"}
JSON = '{"text": "안녕 a+b&c=d"}'


@pytest.mark.parametrize(
    "request_",
    [
        {"data": {"payload": JSON}},
        {"content": JSON.encode()},
        {"content": JSON.encode(), "headers": FORM},
        {"content": (JSON + "\r\n").encode("utf-8-sig")},
    ],
    ids=["form", "no content type", "curl -d", "saved on Windows"],
)
def test_ways_to_send(server, request_):
    assert answer(server.post(**request_)) == (200, "ok")
    assert texts(server) == ["안녕 a+b&c=d"]


@pytest.mark.parametrize(
    ("body", "word"),
    [
        (b"", "invalid_payload"),
        (b"{'text': 'x'}", "invalid_payload"),
        (b'["text"]', "invalid_payload"),
        (b'{"text": "\xff"}', "invalid_payload"),
        (b'{"text": ["x"]}', "invalid_payload"),
        (b'{"text": "x", "n": NaN}', "invalid_payload"),
        pytest.param(b"[" * 100_000, "invalid_payload", id="bottomless"),
        (b'{"text": "x", "n": ' + b"[" * 40 + b"]" * 40 + b"}", "invalid_payload"),
        (b"{}", "no_text"),
        (b'{"text": "", "blocks": []}', "no_text"),
        (b'{"attachments": ["x"]}', "invalid_attachments"),
        (b'{"attachments": [{"blocks": [{}]}]}', "invalid_attachments"),
        (b'{"blocks": "x"}', "invalid_blocks"),
        (b'{"blocks": [{"type": "sektion"}]}', "invalid_blocks"),
        (b'{"blocks": [{"type": ["section"]}]}', "invalid_blocks"),
        (b'{"blocks": [{"type": "section"}]}', "invalid_blocks"),
        (b'{"blocks": [{"type": "section", "text": "x"}]}', "invalid_blocks"),
        (json.dumps({"blocks": [section("")]}), "invalid_blocks"),
        (json.dumps({"blocks": [section("x") | {"type": "header"}]}), "invalid_blocks"),
        (json.dumps({"blocks": [{"type": "divider", "block_id": "a"}] * 2}), "invalid_blocks"),
    ],
)
def test_bad_posts_are_refused_and_not_kept(server, body, word):
    assert answer(server.post(content=body)) == (400, word)
    assert texts(server) == []


@pytest.mark.parametrize(
    ("limit", "blocks"),
    [
        (50, lambda n: [{"type": "divider"}] * n),
        (3000, lambda n: [section("가" * n)]),
        (10, lambda n: [{"type": "section", "fields": [plain("x")] * n}]),
        (2000, lambda n: [{"type": "section", "fields": [plain("x" * n)]}]),
        (150, lambda n: [{"type": "header", "text": plain("x" * n)}]),
        (10, lambda n: [{"type": "context", "elements": [plain("x")] * n}]),
        (255, lambda n: [{"type": "divider", "block_id": "x" * n}]),
        (75, lambda n: [section("x") | {"accessory": {"type": "button", "text": plain("x" * n)}}]),
    ],
)
def test_block_limits_are_exact(server, limit, blocks):
    assert answer(server.post({"blocks": blocks(limit)})) == (200, "ok")
    assert answer(server.post({"blocks": blocks(limit + 1)})) == (400, "invalid_blocks")


def test_a_webhook_fails_on_a_markdown_block_and_says_what_to_use(server):
    blocks = [section("x"), {"type": "markdown", "text": "**x**"}]
    for payload in ({"blocks": blocks}, {"attachments": [{"blocks": blocks}]}):
        response = server.post(payload)
        assert response.status_code == 500
        assert "markdown block. Use a section" in response.text
    assert texts(server) == []


def test_attachment_limit(server):
    assert answer(server.post({"attachments": [{"text": "x"}] * 100})) == (200, "ok")
    too_many = server.post({"attachments": [{"text": "x"}] * 101})
    assert answer(too_many) == (400, "too_many_attachments")


def test_long_text_is_cut_not_refused(server):
    server.post({"text": "가" * 40_001})
    assert texts(server) == ["가" * 40_000]


def test_half_a_surrogate_pair_does_not_spoil_the_inbox(server):
    server.post(content=rb'{"text": "a\ud83db"}')
    assert texts(server) == ["a?b"]


def test_an_oversized_post_gets_its_answer(server, no_proxy):
    response = WebhookClient(server.inbox.webhook_url()).send(text="x" * 8_000_000)
    assert (response.status_code, response.body) == (413, "payload_too_large")


@pytest.mark.parametrize(
    ("header", "status"),
    [
        ("Content-Length: 9999999999", b"413"),
        ("Content-Length: -1", b"400"),
        ("Transfer-Encoding: chunked", b"411"),
    ],
)
def test_a_bad_length_is_refused_before_any_body_is_sent(server, header, status):
    with connect(server) as client:
        client.sendall(head(server, header))
        assert client.recv(1000).split()[1] == status


def test_nothing_is_read_filled_or_changed_without_the_secret(server):
    server.post({"text": "private"})
    for wrong in ("wrong", server.secret[:-1], server.secret + "x", "비밀"):
        response = server.http.post(f"{server.url}/services/alerts/{wrong}", json={"text": "x"})
        assert answer(response) == (403, "invalid_token")
    limit = "POST /rate-limit?posts=1&retry_after=1"
    routes = ["GET /messages", "DELETE /messages", "GET /clock", limit]
    for method, path in map(str.split, routes):
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            response = server.http.request(method, server.url + path, headers=headers)
            assert answer(response) == (403, "invalid_token")
    server.post({"text": "not limited"})
    assert texts(server) == ["private", "not limited"]


def test_health_and_unknown_addresses(server):
    assert answer(server.http.get(f"{server.url}/health")) == (200, "ok")
    assert answer(server.http.post(f"{server.url}/services/alerts")) == (404, "no_service")
    bad_channel = f"{server.url}/services/a%20b/{server.secret}"
    assert answer(server.http.post(bad_channel, json={"text": "x"})) == (404, "channel_not_found")


def test_the_log_never_holds_the_secret(server):
    server.post({"text": "x"})
    server.post({})
    server.http.put(server.inbox.webhook_url())
    server.http.post(f"{server.url}/{server.secret}")
    with connect(server) as client:
        client.sendall(f"POST /services/alerts/{server.secret} extra HTTP/1.1\r\n\r\n".encode())
        assert client.recv(1000)
    log = server.log.read_text()
    assert "400 no_text" in log
    assert server.secret not in log


def test_posts_at_the_same_moment_are_all_kept(server):
    sent = [f"{number:03}" for number in range(100)]
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda text: server.post({"text": text}), sent))
    assert sorted(texts(server)) == sent


def test_a_stalled_client_blocks_neither_posts_nor_the_exit(own_server):
    with connect(own_server) as stalled:
        stalled.sendall(head(own_server, "Content-Length: 100") + b"{")
        assert answer(own_server.post({"text": "x"})) == (200, "ok")
        own_server.process.terminate()
        assert own_server.process.wait(timeout=5) == 0
    assert "Traceback" not in own_server.log.read_text()


@pytest.fixture
def impatient_server(tmp_path):
    program = (
        "from lab.server.inbox import __main__, transport;"
        "transport.SILENCE_TIMEOUT = 0.2; __main__.main()"
    )
    yield from serve(tmp_path, launch=("-c", program))


def test_a_silent_client_is_dropped_at_any_point_of_its_request(impatient_server):
    request = head(impatient_server, "Content-Length: 100") + b"{"
    for sent in (b"", request[:20], request):
        with connect(impatient_server) as client:
            client.sendall(sent)
            assert client.recv(1000) == b""
    assert "Traceback" not in impatient_server.log.read_text()


def test_a_secret_may_hold_a_slash(own_server):
    own_server.kill()
    own_server.secret = "a/b+c="
    own_server.start()
    url = f"{own_server.url}/services/alerts/a%2Fb%2Bc%3D"
    assert answer(own_server.http.post(url, json={"text": "x"})) == (200, "ok")


@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_messages_survive_a_restart_on_the_same_port(own_server, stop):
    own_server.post({"text": "before"})
    before = list(own_server.inbox.messages())
    getattr(own_server.process, stop)()
    own_server.process.communicate(timeout=5)
    own_server.start()
    own_server.post({"text": "after"})
    assert texts(own_server) == ["before", "after"]
    assert own_server.inbox.messages()[0] == before[0]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process")
def test_a_full_disk_is_named_and_loses_no_stored_message(own_server):
    def allow(size):  # past it, every write fails: to the store and to the log alike
        resource.prlimit(own_server.process.pid, resource.RLIMIT_FSIZE, (size, -1))

    own_server.post({"text": "before"})
    allow(0)
    response = own_server.post({"text": "no room"})
    assert response.status_code == 500
    assert "Check that the disk has free space" in response.text
    with pytest.raises(Stuck, match="disk has free space"):
        own_server.inbox.wait_for("no room", timeout=0)
    with pytest.raises(LabFault, match="cannot use its file") as caught:
        own_server.inbox.clear()
    assert caught.value.next_step.startswith("Check that the disk has free space")
    assert texts(own_server) == ["before"]

    allow(-1)
    own_server.post({"text": "after"})
    own_server.kill()
    full = failed_start(own_server, "x", lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
    assert "free space" in full
    assert "Move it away" not in full
    own_server.start()
    assert texts(own_server) == ["before", "after"]


def test_only_the_owner_can_read_the_store(server):
    server.post({"text": "x"})
    files = server.store.parent.glob(f"{server.store.name}*")
    assert {file.stat().st_mode & 0o777 for file in files} == {0o600}


def failed_start(server, secret, prepare=None):
    environment = os.environ | {"LAB_INBOX_SECRET": secret}
    done = subprocess.run(
        server.command(),
        env=environment,
        preexec_fn=prepare,
        capture_output=True,
        text=True,
        timeout=20,
    )
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    return done.stderr


def test_a_start_that_cannot_work_says_why(own_server):
    assert "set LAB_INBOX_SECRET" in failed_start(own_server, "")
    assert "cannot listen" in failed_start(own_server, "x")
    own_server.store = own_server.store.with_name("notes.txt")
    own_server.store.write_text("not a database " * 50)
    assert "Move it away" in failed_start(own_server, "x")
    assert own_server.store.read_text() == "not a database " * 50
