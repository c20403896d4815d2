"""Whom Airflow lets in, in real Chromium."""

import re
import time

import httpx
import pytest

import lab
from lab.notebook import jupyterlab
from lab.workspace import browser_pass
from lab.workspace.browser_pass import Passes
from tests.notebook.learner import sees, sign_in

pytestmark = pytest.mark.both_runtimes


def status(page, af):
    """What Airflow answers to this browser."""
    return page.request.get(f"{af.url}/api/v2/dags").status


def open_jupyterlab(page, address):
    page.goto(address)
    page.get_by_role("menuitem", name="File", exact=True).wait_for()


@pytest.mark.release
def test_an_alerts_link_opens_the_log_for_as_long_as_one_is_signed_in_to_jupyterlab(af, page):
    run = af.trigger("test_slack_notification").wait()
    [link] = re.findall(r"<(http[^|>]+)", af.slack.wait_for("failed_job", since=run).text)
    with jupyterlab.serving(af.workspace, open_browser=False) as server:
        top = server.url.partition("/lab")[0]
        page.goto(f"{top}/lab?token=wrong")
        assert status(page, af) == 401

        open_jupyterlab(page, server.url.replace("127.0.0.1", "localhost"))
        page.goto(link)
        sees(page, "Task failed with exception")
        assert page.url == link
        page.goto(f"{af.url}/api/v2/auth/logout")  # Airflow's own; as on the Hub, it leads back
        sees(page, "Welcome")

        page.goto(f"{top}/logout")
        assert status(page, af) == 401
    page.goto(link)
    sign_in(page, af)
    sees(page, "Task failed with exception")
    page.goto(f"{af.url}/api/v2/auth/logout")
    assert status(page, af) in (401, 403)


def test_a_pass_that_is_made_up_or_old_or_anothers_is_refused(af, monkeypatch):
    passes = Passes(af.workspace.state.secrets.api)
    good = passes.issue()
    monkeypatch.setattr(browser_pass, "LIFETIME", -1)
    old = passes.issue()
    monkeypatch.undo()
    extended = f"{int(time.time()) + 99}.{old.partition('.')[2]}"

    def answer(value, name=passes.cookie):
        headers = {b"Cookie": f"{name}={value}".encode()}
        return httpx.get(f"{af.url}/api/v2/dags", headers=headers, trust_env=False).status_code

    assert answer(good) == 200
    assert {answer(bad) for bad in (old, extended, Passes("other").issue(), "", ".", "가")} == {401}
    assert answer("made-up", f"{passes.cookie}-login") == 403


@pytest.mark.release
def test_two_labs_in_one_browser_do_not_sign_each_other_out(af, own_workspace, page):
    own_workspace.make_private()
    labs = [af, lab.start(own_workspace.root)]
    with (
        jupyterlab.serving(af.workspace, open_browser=False) as first,
        jupyterlab.serving(own_workspace, open_browser=False) as second,
    ):
        open_jupyterlab(page, first.url)
        assert [status(page, each) for each in labs] == [200, 401]
        open_jupyterlab(page, second.url)
        assert [status(page, each) for each in labs * 2] == [200] * 4
        for server in (first, second):
            assert page.request.get(server.url.partition("/lab")[0] + "/api/contents").ok
        page.goto("about:blank")

    page.context.clear_cookies()
    for each in labs:
        page.goto(each.url)
        sign_in(page, each)
        sees(page, "Welcome")
    assert [status(page, each) for each in labs * 2] == [200] * 4
