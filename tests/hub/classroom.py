"""A class as its instructor runs it, and a learner as their browser meets it."""

import contextlib
import json
import os
import re
import secrets
import subprocess
from dataclasses import dataclass, field

from playwright.sync_api import Page, expect, sync_playwright

from lab import course
from lab.workspace import free_port
from tests import tiers

MINUTE = 60_000
# Left empty, each has its default, whatever hub/.env says.
SETTINGS = ("HUB_URL", "LEARNER_MEMORY", "LEARNER_CPUS", "LEARNER_IDLE_MINUTES")
NO_WINDOWING = (
    "d=~/.jupyter/lab/user-settings/@jupyterlab/notebook-extension; mkdir -p $d; "
    """echo '{"windowingMode": "none"}' > $d/tracker.jupyterlab-settings"""
)


def docker(*args, check=True, **options):
    done = subprocess.run(
        ["docker", *args], capture_output=True, text=True, timeout=1800, **options
    )
    assert done.returncode == 0 or not check, done.stdout[-3000:] + done.stderr[-3000:]
    return done


@contextlib.contextmanager
def chromium():
    """Gives a function that opens a page with cookies of its own, as on another computer."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=tiers.program(*tiers.CHROMIUM))

        def new_page():
            context = browser.new_context(viewport={"width": 1280, "height": 900})
            context.set_default_timeout(2 * MINUTE)
            return context.new_page()

        yield new_page
        browser.close()


def sees(tab, words):
    expect(tab.get_by_text(words).first).to_be_visible(timeout=3 * MINUTE)


def ask(tab, path, method="GET", body=None):
    """Calls Airflow's API from its own page, as its UI does."""
    script = """async ([path, method, body]) => {
        const headers = {"Content-Type": "application/json"};
        const reply = await fetch("api/v2" + path, {method, headers, body});
        return [reply.status, await reply.json()];
    }"""
    return tab.evaluate(script, [path, method, body and json.dumps(body)])


def _is_save(request):
    return request.method == "PUT" and "/api/contents/" in request.url


@dataclass(frozen=True)
class Hub:
    name: str = field(default_factory=lambda: f"class-test-{secrets.token_hex(4)}")
    port: int = field(default_factory=free_port)
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def compose(self, *args, **options):
        own = dict.fromkeys(SETTINGS, "") | {"HUB_PORT": str(self.port)} | self.settings
        place = {"cwd": course.home() / "hub", "env": os.environ | own}
        return docker("compose", "--project-name", self.name, *args, **place, **options)

    def accounts(self, *args, **options):
        return self.compose("exec", "-T", "hub", "accounts", *args, **options)

    def add(self, listing):
        printed = self.accounts("add", input=listing).stdout
        return dict(line.split(",") for line in printed.splitlines())

    def made(self, *kind):
        """The learners' containers or volumes, which Compose does not know of."""
        return docker(*kind, "--quiet", "--filter", f"name={self.name}-user-").stdout.split()

    @contextlib.contextmanager
    def running(self):
        try:
            self.compose("up", "--build", "--wait")
            yield self
        finally:
            self.destroy()

    def destroy(self):
        self.compose("stop")
        for container in self.made("ps", "--all"):
            docker("rm", "--force", container, check=False)  # it may be removing itself
        self.compose("down", "--volumes", "--rmi", "all")
        docker("rmi", f"{self.name}-learner", check=False)  # Compose ran no container of it
        for volume in self.made("volume", "ls"):
            docker("volume", "rm", volume)


@dataclass(frozen=True)
class Learner:
    hub: Hub
    name: str
    password: str = field(repr=False)
    page: Page

    @property
    def url(self):
        return f"{self.hub.url}/user/{self.name}"

    @property
    def container(self):
        return f"{self.hub.name}-user-{self.name}"

    def shell(self, script, **options):
        """Runs in a login shell, as JupyterLab's terminals are."""
        where = ("--workdir", "/home/learner/course", "--env", f"LAB_UI_URL={self.url}/airflow")
        return docker("exec", *where, self.container, "bash", "-lc", script, **options)

    def cpu_limit(self):
        """In cores, as the kernel enforces it inside the container; None for no limit."""
        read = "cd /sys/fs/cgroup; cat cpu.max || cat cpu/cpu.cfs_{quota,period}_us"
        quota, period = self.shell(read).stdout.split()
        return None if quota in ("max", "-1") else int(quota) / int(period)

    def log_in(self, address=None):
        self.page.goto(address or self.hub.url)
        self.page.get_by_label("Username").fill(self.name)
        self.page.get_by_label("Password").fill(self.password)
        self.page.get_by_role("button", name="Sign in").click()

    def wait_for_kernel(self):
        expect(self.page.get_by_text("(ipykernel) | Idle")).to_be_visible(timeout=4 * MINUTE)

    def open(self, lesson):
        self.shell(NO_WINDOWING)  # draw every cell, and not only those in sight
        self.page.goto(f"{self.url}/lab/tree/my-lessons/{lesson}.ipynb?reset")
        self.wait_for_kernel()

    def menu(self, name, item):
        self.page.get_by_role("menuitem", name=name, exact=True).click()
        self.page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()

    def run_all(self):
        assert self.page.locator(".jp-OutputArea-output").count() == 0  # a copy starts with none
        self.menu("Run", "Run All Cells")

    def wait_for_last_cell(self):
        last = self.page.locator(".jp-CodeCell .jp-InputPrompt").last
        errors = self.page.locator("[data-mime-type='application/vnd.jupyter.stderr']")
        ended = last.filter(has_text=re.compile(r"\[\d+\]")).or_(errors).first
        expect(ended).to_be_attached(timeout=10 * MINUTE)
        assert not errors.count(), "\n".join(errors.all_inner_texts())

    def save(self):
        with self.page.expect_response(lambda reply: _is_save(reply.request)) as saved:
            self.menu("File", "Save Notebook")
        assert saved.value.ok

    def follow(self, link):
        """Clicks what opens a new tab, and gives that tab."""
        with self.page.context.expect_page() as opened:
            link.click()
        return opened.value

    def launch_airflow(self):
        self.menu("File", "New Launcher")
        return self.follow(self.page.locator(".jp-LauncherCard:visible", has_text="Airflow"))
