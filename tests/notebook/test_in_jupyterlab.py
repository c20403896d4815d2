"""A learner's journey, in real JupyterLab in Chromium."""

import contextlib
import os
import re
import runpy
import signal
import subprocess

import psutil
import pytest
from playwright.sync_api import expect

from lab import runtime
from lab.course import copies
from lab.course.layout import workspace_at
from tests import environments
from tests.notebook.learner import Learner, sees

pytestmark = pytest.mark.both_runtimes
LESSON, NEXT_LESSON = "00_first_dag.ipynb", "01_slack_alerts.ipynb"
# Cells are found by words in their code.
START, DAG_CELL = "lab.start()", "%%dag shop_first_report.py"
TRIGGER, REPORT_LOG = 'conf={"day": day}', 'run["report"].log()'


@pytest.fixture
def checkout(tmp_path):
    """A clone, as `make install` leaves it."""
    root = environments.copy_checkout(tmp_path / "내 checkout").resolve()
    environments.commit(root)
    venv = environments.make_venv(root).parent
    (venv / "made-in").write_bytes(os.fsencode(root))
    (venv / "installed-lab").write_bytes(runpy.run_path(root / "tools/install.py")["stamp"]("lab"))
    workspace = workspace_at(root)
    yield workspace
    runtime.reset(workspace)


@contextlib.contextmanager
def make_lab(checkout, *variables):
    """Gives the address that `make lab` prints. At the end, Ctrl-C must stop everything."""
    with subprocess.Popen(
        ["make", "lab", *variables],
        cwd=checkout.root,
        stdout=subprocess.PIPE,
        text=True,
        process_group=0,
    ) as make:
        try:
            yield next(line.split()[1] for line in make.stdout if line.startswith("Lessons:"))
            started = psutil.Process(make.pid).children(recursive=True)
        finally:
            os.killpg(make.pid, signal.SIGINT)  # as a terminal does
            said = make.stdout.read()
    assert "Stopped." in said
    assert psutil.wait_procs(started, timeout=30)[1] == []
    assert set(runtime.status(checkout).components.values()) == {"stopped"}
    left = psutil.process_iter(["cwd"])
    assert [p for p in left if (p.info["cwd"] or "").startswith(str(checkout.root))] == []


def answer(learner, exercise, old, new):
    """Opens the exercise from its card, edits and saves it, and gives the check's verdict."""
    card = learner.cell(f'lab.exercise("{exercise}")')
    learner.retype(learner.open_exercise(card), old, new)
    learner.click(card, "Save and check")
    expect(card.locator(".jp-InputPrompt")).to_have_text(re.compile(r"\[\d+\]"))
    return card.locator(".jp-OutputArea").text_content()


def test_a_learner_does_a_lesson_and_its_exercises_and_goes_on_after_a_restart(
    request, checkout, page
):
    learner = Learner(page)
    chosen = request.config.getoption("--runtime")
    with make_lab(checkout, f"RUNTIME={chosen}") as address:
        assert page.request.get(address.partition("/lab")[0] + "/api/contents").status == 403
        page.goto(address)
        page.get_by_role("link", name="Start with lesson 0").click()
        learner.switch_to(LESSON)
        learner.wait_for_kernel()
        expect(page.locator(".jp-DirListing-item", has_text=copies.DAGS_LINK)).to_be_visible()
        expect(page.locator(".jp-OutputArea-output")).to_have_count(0)
        learner.run_all()
        drawn = learner.pictures()
        assert drawn >= 3

        tab = learner.follow(learner.cell(TRIGGER).locator("a[href*='/runs/']").first)
        sees(tab, "Task Instances")
        assert "/dags/shop_first_report/runs/" in tab.url
        tab.close()
        learner.document.locator("a[href*='docs/helpers.md']").first.click()
        learner.switch_to("helpers.md")
        expect(learner.document.locator("table").first).to_be_visible()
        learner.switch_to(LESSON)

        new_task = 'report(orders); task(task_id="count_orders")(lambda found: len(found))(orders)'
        assert "passed" in answer(learner, "add_a_task", re.compile(r"^ +report\("), new_task)
        verdict = answer(learner, "takings", "return sum(", "return len(orders)")
        assert "not yet" in verdict
        assert "That is the number of orders" in verdict
        right = 'return sum(order["amount"] for order in orders)'
        assert "passed" in answer(learner, "takings", "return len(", right)

        # A look at the file leaves a checkpoint with the code as it was before the edit.
        learner.open_file("my-lessons/my-dags/shop_first_report.py")
        learner.switch_to(LESSON)
        learner.retype(learner.cell(DAG_CELL), "orders in all", 'print("Counted by hand")')
        for code in (DAG_CELL, TRIGGER):
            learner.run(code)
        assert "Counted by hand" in learner.run(REPORT_LOG)
        learner.save()
        checkpoint = checkout.added / ".ipynb_checkpoints/shop_first_report-checkpoint.py"
        assert "orders in all" in checkpoint.read_text()

        learner.document.get_by_role("link", name="1. Slack alerts").last.click()
        learner.switch_to(NEXT_LESSON)
        learner.wait_for_kernel()
        learner.run(START)
        assert "DAG shop_no_alert" in learner.run("%%dag shop_no_alert.py")
        learner.save()
        page.goto("about:blank")

    assert environments.git(checkout.root, "status", "--porcelain") == ""
    saved = (copies.folder_of(checkout) / LESSON).read_text(encoding="utf-8")
    secrets = [*vars(checkout.state.secrets).values(), address.partition("token=")[2]]
    assert [secret for secret in secrets if secret in saved] == []
    for lesson in (LESSON, NEXT_LESSON):  # as a `git pull` might
        environments.type_in(checkout.root / "notebooks" / lesson, "A correction.")

    with make_lab(checkout) as address:
        assert checkout.state.runtime == chosen
        assert f"/my-lessons/{NEXT_LESSON}?" in address
        page.goto(address)
        learner.switch_to(NEXT_LESSON)
        expect(learner.document).to_contain_text("A correction.")

        learner.open_file(f"my-lessons/{LESSON}")
        learner.wait_for_kernel()
        expect(learner.cell(DAG_CELL)).to_contain_text("Counted by hand")
        assert "has a newer version: 00_first_dag.new.ipynb" in learner.run(START)
        assert "passed" in learner.run('lab.exercise("takings").check()')
        assert "Run the cells from the heading" in learner.run(REPORT_LOG, fails=True)
        learner.run(TRIGGER)
        assert "Counted by hand" in learner.run(REPORT_LOG)

        learner.open_file(f"notebooks/{LESSON}")  # not trusted, since it was run elsewhere
        expect(learner.document.locator(".jp-OutputArea img")).to_have_count(drawn)
        assert learner.pictures() == drawn
