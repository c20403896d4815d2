"""Three learners at once, each in their own Chromium session."""

import itertools
import json
import re
from dataclasses import replace
from urllib.parse import quote, urlsplit

import pytest
from playwright.sync_api import expect

from tests.hub.classroom import MINUTE, Learner, ask, docker, sees

pytestmark = pytest.mark.hub
LESSONS = {"learner-1": "00_first_dag", "learner-2": "01_slack_alerts", "learner-3": "02_xcom"}
# A DAG that only this learner's lesson writes and runs.
WRITTEN = {
    "learner-1": "shop_first_report",
    "learner-2": "shop_no_alert",
    "learner-3": "shop_day_total",
}


@pytest.fixture(scope="module")
def learners(hub, new_page):
    """They have logged in together, and run a lesson each at the same time."""
    passwords = hub.add("\n".join(LESSONS))
    everyone = [Learner(hub, name, passwords[name], new_page()) for name in LESSONS]
    for learner in everyone:
        learner.log_in()
    for learner in everyone:
        welcome = learner.page.get_by_role("heading", name="Welcome to Airflow Lab")
        expect(welcome).to_be_visible(timeout=4 * MINUTE)
        assert learner.page.url.startswith(f"{learner.url}/lab/tree/my-lessons/welcome.md")
        learner.open(LESSONS[learner.name])
    for learner in everyone:
        learner.run_all()
    for learner in everyone:
        learner.wait_for_last_cell()
        learner.save()
    return everyone


def links(learner):
    found = learner.page.locator(".jp-OutputArea a[href]")
    return found.evaluate_all("links => links.map(link => link.href)")


def alert_link(learner):
    return learner.page.locator(".jp-OutputArea a[href*='/tasks/failed_job'][href*='try_number']")


def state(learner):
    return json.loads(learner.shell("cat .lab/state.json").stdout)


def runs(learner):
    tab = learner.page.context.new_page()
    tab.goto(f"{learner.url}/airflow/")
    sees(tab, "Welcome")
    _, found = ask(tab, f"/dags/{WRITTEN[learner.name]}/dagRuns")
    tab.close()
    return {run["dag_run_id"]: run["state"] for run in found["dag_runs"]}


def test_the_launcher_opens_each_learners_own_airflow_with_no_second_password(learners):
    for learner in learners:
        tab = learner.launch_airflow()
        sees(tab, "Welcome")
        assert tab.url == f"{learner.url}/airflow/"
        dags = {dag["dag_id"] for dag in ask(tab, "/dags?limit=100")[1]["dags"]}
        assert dags & set(WRITTEN.values()) == {WRITTEN[learner.name]}
        tab.close()
        learner.page.get_by_role("tab", name=LESSONS[learner.name]).click()


def test_every_link_is_under_the_learners_prefix_and_each_kind_of_page_loads(learners):
    kinds = {}
    for learner in learners:
        found = links(learner)
        assert len(found) >= 5
        own = tuple(f"{learner.url}/{p}" for p in ("airflow", "files/dags/", "files/my-lessons/"))
        assert [url for url in found if not url.startswith(own)] == []
        # A lesson that resets a DAG deletes its earlier runs, so take the last link of each kind.
        for url in (url for url in found if url.startswith(own[0]) and "/lab/slack" not in url):
            path = urlsplit(url).path.partition("/airflow")[2]
            kinds[re.sub(r"(dags|runs|tasks)/[^/]+", r"\1/*", path)] = learner, url
    assert {"", "/dags/*", "/dags/*/runs/*", "/dags/*/runs/*/tasks/*"} <= set(kinds)
    for learner, url in kinds.values():
        tab, replies = learner.page.context.new_page(), []
        tab.on("response", lambda reply, replies=replies: replies.append(reply))
        tab.goto(url)
        expect(tab.get_by_role("link", name="Dags").first).to_be_visible(timeout=MINUTE)
        tab.wait_for_load_state("networkidle")
        assert urlsplit(tab.url).path.rstrip("/") == urlsplit(url).path
        # 401 is how Airflow's UI finds out that it has to sign in.
        assert [(r.status, r.url) for r in replies if r.status >= 400 and r.status != 401] == []
        outside = [r.url for r in replies if not r.url.startswith(f"{learner.url}/airflow")]
        assert [address for address in outside if address.startswith("http")] == []
        tab.close()


def test_an_exercises_button_opens_its_file(learners):
    page = learners[0].page
    card = page.locator(".jp-OutputArea-output", has_text="dags/mine/takings.py")
    card.get_by_role("button", name="Open the file").click()
    expect(page.get_by_role("tab", name="takings.py")).to_be_visible(timeout=MINUTE)


def test_an_alerts_link_opens_the_log_even_in_a_browser_that_must_log_in_first(learners, new_page):
    learner = learners[1]
    tab = learner.follow(alert_link(learner).last)
    sees(tab, "Task failed with exception")
    tab.close()

    other = new_page()
    replace(learner, page=other).log_in(alert_link(learner).last.get_attribute("href"))
    sees(other, "Task failed with exception")
    other.context.close()


def test_the_slack_inbox_opens_for_its_learner_and_for_nobody_else(learners):
    other, learner = learners[:2]
    tab = learner.follow(learner.page.get_by_role("link", name="Open the Slack inbox").first)
    sees(tab, "failed_job")
    assert tab.url == f"{learner.url}/airflow/lab/slack"
    assert "default-src 'none'" in tab.reload().headers["content-security-policy"]
    sees(tab, "failed_job")
    post = "httpx.post(lab.start().slack.webhook_url(), json={'text': 'While you look'})"
    learner.shell(f'no_proxy=127.0.0.1 python -c "import httpx, lab; {post}"')
    sees(tab, "While you look")
    sees(run := learner.follow(tab.locator(".origin a").last), "Task Instances")
    run.close()

    visitor = other.page.context.new_page()
    for address in (tab.url, f"{tab.url}/latest"):
        assert visitor.goto(address).status == 403
    visitor.close()
    tab.close()


def test_the_ui_can_change_things_and_odd_keys_survive_the_proxy(learners):
    tab = learners[0].page.context.new_page()
    tab.goto(f"{learners[0].url}/airflow/auth/login?next={learners[1].url}/airflow/")
    sees(tab, "Welcome")
    assert tab.url == f"{learners[0].url}/airflow/"  # signing in leads nowhere else
    key = "a?b#c 가"
    assert ask(tab, "/variables", "POST", {"key": key, "value": "kept"})[0] == 201
    assert ask(tab, f"/variables/{quote(key)}")[1]["value"] == "kept"
    tab.close()


def test_nobody_reaches_another_learners_airflow_or_jupyter(learners, new_page):
    paths = ("airflow/", "airflow/auth/login", "airflow/api/v2/dags", "lab", "api/contents")
    for visitor, owner in itertools.permutations(learners, 2):
        tab = visitor.page.context.new_page()
        for path in (*paths, f"proxy/{state(owner)['api_port']}/"):
            assert tab.goto(f"{owner.url}/{path}").status == 403, path
        tab.close()
    logged_out = new_page()
    for owner, path in itertools.product(learners, paths):
        status = logged_out.goto(f"{owner.url}/{path}").status
        assert status == 403 or urlsplit(logged_out.url).path == "/hub/login", path
    logged_out.context.close()


def test_a_container_cannot_use_anothers_ports_and_airflow_still_wants_a_login(learners):
    def status(learner, address):
        curl = f"curl --silent --noproxy '*' -m 20 -o /dev/null -w '%{{http_code}}' {address}"
        done = learner.shell(curl, check=False)
        return "refused" if done.returncode == 7 else done.stdout

    for visitor, owner in itertools.permutations(learners, 2):
        host, ports, prefix = owner.container, state(owner), f"user/{owner.name}"
        assert status(visitor, f"{host}:8888/{prefix}/api") == "200"  # so the host is right
        assert status(visitor, f"{host}:8888/{prefix}/api/contents") == "403"
        assert status(visitor, f"{host}:8888/{prefix}/airflow/auth/login") == "302"
        assert status(visitor, f"{host}:{ports['api_port']}") == "refused"
        assert status(visitor, f"{host}:{ports['inbox_port']}") == "refused"
    own = f"127.0.0.1:{state(learners[0])['api_port']}/user/learner-1/airflow"
    assert status(learners[0], f"{own}/api/v2/dags") == "401"
    assert status(learners[0], f"{own}/auth/token") == "403"


def test_a_container_is_unprivileged_and_limited_and_has_a_volume_of_its_own(learners):
    for learner in learners:
        [found] = json.loads(docker("inspect", learner.container).stdout)
        assert (found["HostConfig"]["Memory"], found["State"]["OOMKilled"]) == (2560 * 2**20, False)
        assert learner.cpu_limit() == 2
        assert [mount["Name"] for mount in found["Mounts"]] == [learner.container]
        process = learner.shell("cat /proc/1/status").stdout
        for line in (r"Uid:\s+1000\s", r"CapBnd:\s+0+\n", r"NoNewPrivs:\s+1"):
            assert re.search(line, process)
        assert f"{learner.url}/airflow\n" in learner.shell("lab status").stdout


def test_airflow_in_a_terminal_is_the_learners_own(learners):
    assert WRITTEN["learner-1"] in learners[0].shell("airflow dags list -o plain").stdout


def test_only_opening_a_page_starts_airflow_and_a_failed_start_says_why(learners):
    learner = learners[0]
    tab = learner.page.context.new_page()
    tab.goto(f"{learner.url}/airflow/")
    sees(tab, "Welcome")
    inbox = learner.page.context.new_page()
    inbox.goto(f"{learner.url}/airflow/lab/slack")
    expect(inbox.locator("#total")).to_contain_text("message", timeout=MINUTE)
    learner.shell("lab down")
    sees(inbox, "The lab has stopped")
    assert ask(tab, "/dags")[0] == 503
    assert "not running" in learner.shell("lab status").stdout

    learner.shell("chmod a-w .lab/history/components")
    tab.reload()
    sees(tab, "Airflow did not start")
    sees(tab, "Permission denied")
    learner.shell("chmod u+w .lab/history/components")
    tab.reload()
    sees(tab, "Starting Airflow")
    sees(tab, "Welcome")
    expect(inbox.get_by_role("alert")).to_be_hidden(timeout=MINUTE)
    inbox.close()
    tab.close()


def test_work_survives_a_restart_and_an_old_link_starts_airflow_on_a_new_port(hub, learners):
    """Last, since it replaces the containers and empties the pages."""
    moved = learners[1]
    old_link, old_port = alert_link(moved).last.get_attribute("href"), state(moved)["api_port"]
    for learner in learners:
        learner.page.goto("about:blank")  # JupyterLab stays shut, since it saves by itself
    work = "sha256sum my-lessons/*.ipynb dags/mine/*.py .lab/progress.json"
    before = [(learner.shell(work).stdout, runs(learner)) for learner in learners]
    assert all(history for _, history in before)
    for learner in learners:
        learner.shell(f"grep -q output_type my-lessons/{LESSONS[learner.name]}.ipynb")
        # As if the next image were to bring this lesson.
        learner.shell(
            "rm {notebooks,my-lessons}/07_on_call.ipynb; sed -i /07_on_call/d .course.json"
        )

    hub.compose("down")
    assert hub.made("ps") == []
    hub.compose("up", "--wait")
    for learner in learners:
        learner.page.context.clear_cookies()
        learner.log_in(f"{learner.url}/server-proxy/servers-info")
        learner.page.locator("#start", has_text="Launch").click()
    for learner in learners:
        sees(learner.page, "launcher_entry")

    squat = f"python -m http.server --bind 127.0.0.1 {old_port} > /dev/null 2>&1 &"
    moved.shell(f"{squat} curl -s --noproxy '*' --retry 9 --retry-connrefused 127.0.0.1:{old_port}")
    moved.page.goto(old_link)
    sees(moved.page, "Task failed with exception")
    assert state(moved)["api_port"] != old_port
    assert [(learner.shell(work).stdout, runs(learner)) for learner in learners] == before
    moved.page.goto(moved.url)
    expect(moved.page).to_have_url(re.compile(LESSONS[moved.name]), timeout=MINUTE)
