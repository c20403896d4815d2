"""The Slack inbox's page in real Chromium. Only the tests that name `af` need an Airflow."""

from dataclasses import astuple
from urllib.parse import urlsplit

import httpx
import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

from lab.notebook import jupyterlab
from tests.display.test_slack import everywhere
from tests.notebook.learner import Learner, sees, sign_in
from tests.server.inbox.page import fill, post_message, serving_page
from tests.server.inbox.process import own_server, server, shared_server  # noqa: F401

# ruff: noqa: F811


@pytest.fixture
def notebook(af):
    file = af.workspace.root / "slack.ipynb"
    content = new_notebook(cells=[new_code_cell("import lab; lab.start().slack")])
    content.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(content, file)
    yield file.name
    file.unlink()


@pytest.mark.both_runtimes
def test_it_opens_signed_in_from_jupyterlab_and_for_nobody_else(af, notebook, page):
    learner, state = Learner(page), af.workspace.state
    with jupyterlab.serving(af.workspace, open_browser=False) as server:
        top, token = server.url.partition("/lab")[0], urlsplit(server.url).query
        page.goto(f"{top}/lab/tree/{notebook}?reset&{token}")
        learner.switch_to(notebook)
        learner.wait_for_kernel()
        learner.run("lab.start()")
        tab = learner.follow(page.get_by_role("link", name="Open the Slack inbox"))
        sees(tab, "All channels")
        expect(tab.locator("#total")).to_contain_text("message")
        assert tab.url == af.slack.url

        af.workspace.keep_secret(["the-warehouse-password"])
        hidden = set(astuple(state.secrets))
        if state.runtime == "embedded":  # SQLite has no password, so Airflow is never given it
            hidden.remove(state.secrets.database)
        text = " ".join([":fire: Live", *hidden, "the-warehouse-password", "end"])
        httpx.post(af.slack.webhook_url(), json={"text": text}, trust_env=False)
        sees(tab, f"🔥 Live {'*** ' * (len(hidden) + 1)}end")

        page.goto(f"{top}/logout")
        sees(tab, "You are no longer signed in")
        expect(tab.locator("article")).to_have_count(0)

    stranger = page.context.browser.new_page()
    assert stranger.request.get(f"{af.slack.url}/latest").status == 401
    stranger.goto(af.slack.url)
    assert urlsplit(stranger.url).path == "/auth/login"
    sign_in(stranger, af)  # as someone who uses VS Code does
    sees(stranger, "🔥 Live")
    assert stranger.url == af.slack.url


@pytest.fixture
def tab(server, page):
    with serving_page(server) as url:
        page.goto(url)
        sees(page, "No messages yet")
        yield page


def test_channels_threads_refusals_and_a_clear_show_without_a_reload(server, tab):
    ts = post_message(server, channel="alerts", text="The load failed")
    server.post({"text": "Paid"}, "payments")
    post_message(server, channel="alerts", text="It recovered", thread_ts=ts)
    expect(tab.locator("article")).to_contain_text(["The load failed", "It recovered", "Paid"])
    expect(tab.locator(".thread:visible")).to_contain_text("1 reply")
    expect(tab.get_by_text("No messages yet")).to_be_hidden()

    tab.get_by_role("button", name="#payments").click()
    expect(tab.locator("article")).to_have_count(1)
    server.post({"text": "Elsewhere"})
    server.post({"blocks": "wrong"})
    expect(tab.get_by_role("button", name="#alerts")).to_contain_text("1 new")
    sees(tab, "The inbox refused the last post: invalid_blocks")
    expect(tab.locator("article")).to_have_count(1)

    server.inbox.clear()
    server.post({"text": "After the clear"})
    expect(tab.locator("article")).to_contain_text(["After the clear"])
    expect(tab.locator("nav .name")).to_have_text(["All channels", "#alerts"])
    expect(tab.locator("article")).to_have_count(1)


def test_hostile_text_runs_nothing_and_fetches_nothing(server, tab):
    requested = []
    tab.on("request", lambda request: requested.append(urlsplit(request.url).path))
    text = "<img src=/picture onerror=\"document.title='ran'\">"
    server.post(everywhere(text))
    sees(tab, text)
    assert tab.locator("article img, article script").count() == 0
    assert set(requested) == {"/lab/slack/latest"}

    # If escaping ever failed, the content security policy would still hold.
    blocked = tab.evaluate(
        """html => new Promise(done => {
            const seen = new Set();
            document.addEventListener("securitypolicyviolation", event => {
                if (seen.add(event.effectiveDirective).size === 2) done([...seen].sort());
            });
            document.querySelector("article").innerHTML = html;
        })""",
        text,
    )
    assert (blocked, tab.title()) == (["img-src", "script-src-attr"], "Slack inbox")


def test_among_thousands_of_messages_the_reader_keeps_their_place(server, tab):
    def post(number):
        return tab.get_by_text(f"post {number}", exact=True)

    fill(server, [f"post {number}" for number in range(5000)])
    expect(post(4999)).to_be_in_viewport()
    expect(tab.locator("article")).to_have_count(50)
    tab.get_by_role("button", name="Show older messages").click()
    expect(tab.locator("article")).to_have_count(100)
    expect(post(4950)).to_be_in_viewport()

    fill(server, [f"post {number}" for number in range(5000, 6000)])
    sees(tab, "6,000 messages")
    expect(post(4950)).to_be_in_viewport()
    tab.get_by_role("button", name="Show the newest message").click()
    expect(post(5999)).to_be_in_viewport()

    for first in range(6000, 6300, 50):
        fill(server, [f"post {number}" for number in range(first, first + 50)])
        expect(post(first + 49)).to_be_in_viewport()
    assert tab.locator("article").count() <= 300


def test_it_says_what_has_stopped_and_goes_on_by_itself(own_server, page):
    with serving_page(own_server) as url:
        fill(own_server, ["Enough to scroll"] * 30)
        page.goto(url)
        sees(page, "30 messages")
        own_server.kill()
        sees(page, "the Slack inbox does not answer")
    sees(page, "The lab has stopped")
    own_server.start()
    own_server.post({"text": "Back again"})
    with serving_page(own_server, urlsplit(url).port):
        expect(page.get_by_text("Back again")).to_be_in_viewport()
        expect(page.get_by_role("alert")).to_be_hidden()


def test_the_theme_follows_the_system_until_one_is_chosen(tab):
    body, dark, light = tab.locator("body"), "rgb(26, 29, 33)", "rgb(255, 255, 255)"
    expect(body).to_have_css("background-color", light)
    tab.emulate_media(color_scheme="dark")
    expect(body).to_have_css("background-color", dark)
    tab.get_by_role("button", name="Use the light theme").click()
    tab.reload()
    expect(body).to_have_css("background-color", light)
