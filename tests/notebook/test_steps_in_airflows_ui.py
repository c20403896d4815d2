"""The steps that the lessons give for Airflow's UI, and the lab's links to it, in Chromium."""

import re

import nbformat
import pytest
from playwright.sync_api import expect

from lab import course
from tests.notebook.learner import sees, sign_in

pytestmark = pytest.mark.release


class Lesson:
    """Clicks only what the lesson names in bold, so a step and its test change together."""

    def __init__(self, number, page, add):
        [file] = (course.home() / "notebooks").glob(f"{number:02}_*.ipynb")
        self.sources = [cell.source for cell in nbformat.read(file, as_version=4).cells]
        bold = re.findall(r"\*\*(.+?)\*\*", "\n".join(self.sources))
        self.names = {name for path in bold for name in path.split(" → ")}
        self.page, self._add = page, add

    def add(self, name):
        """The DAG file, as the lesson last writes it."""
        cells = [source for source in self.sources if source.startswith(f"%%dag {name}\n")]
        return self._add(name, cells[-1].partition("\n")[2])

    def find(self, name, role=None):
        assert name in self.names
        # A label may start with an icon, and end in a count, as in "Task Instances [3]".
        label = re.compile(rf"^\W*{re.escape(name)}( [(\[]\d+[)\]])?$")
        matches = self.page.get_by_role(role, name=label) if role else self.page.get_by_text(label)
        return matches.filter(visible=True).last

    def click(self, *names):
        for name in names:
            self.find(name).click()

    def shows(self, *names):
        for name in names:
            expect(self.find(name)).to_be_visible()

    def open_task(self, run, task_id):
        """Follows the run's link, and clicks the task's square."""
        self.page.goto(run.url)
        self.page.locator(f"a[href*='/runs/'][href*='/tasks/{task_id}']").first.click()
        # Until then, a click could go to the run's tab of the same name.
        expect(self.page.get_by_role("heading", name=task_id)).to_be_visible()


@pytest.fixture
def lesson(af, page, add):
    page.goto(af.url)
    sign_in(page, af)
    sees(page, "Welcome")
    return lambda number: Lesson(number, page, add)


def test_the_first_run_is_found_and_another_is_triggered(af, lesson, page):
    steps = lesson(0)
    dag = steps.add("shop_first_report.py").reset()
    steps.open_task(dag.trigger({"day": "2022-10-03"}).wait(), "report")
    steps.click("Post Execute")
    sees(page, "3 orders in all")
    page.keyboard.press("g")
    expect(page.locator(".react-flow__edge")).to_have_count(1)
    page.keyboard.press("g")
    steps.click("Trigger")
    page.locator("#element_day").fill("2022-10-04")
    with page.expect_response(lambda reply: reply.request.method == "POST"):
        steps.find("Trigger", "button").click()
    [by_form] = [run for run in dag.wait() if run.conf == {"day": "2022-10-04"}]
    assert by_form.logical_date is not None


def test_a_slack_connection_is_made_by_hand(af, lesson, page, request):
    steps = lesson(1)
    steps.click("Admin", "Connections", "Add Connection")
    steps.find("Connection ID", "textbox").fill("slack_by_hand")
    steps.find("Connection Type", "combobox").fill("Slack Incoming")
    steps.click("Slack Incoming Webhook")
    steps.shows("Standard Fields")
    steps.find("Webhook Token", "textbox").fill(str(af.slack.connection_url("alerts")))
    with page.expect_response(lambda reply: reply.request.method == "POST"):
        page.get_by_role("button", name="Save").click()
    request.addfinalizer(lambda: af.api.delete("/connections/slack_by_hand"))
    run = steps.add("shop_slack_hello.py").trigger({"conn_id": "slack_by_hand"}).wait()
    assert [message.channel for message in af.slack.messages(since=run)] == ["alerts"]


def test_a_tasks_xcom_and_rendered_command(af, lesson, page):
    steps = lesson(2)
    steps.open_task(af.trigger("xcom_tutorial").wait(), "pull_info_2")
    steps.click("XCom")
    sees(page, "return_value")
    steps.click("Rendered Templates")
    sees(page, "echo Bash got warm bagels")


def fill_in_a_backfill(steps, dag, first, last):
    page = steps.page
    page.get_by_role("button", name="+09:00").click()
    page.get_by_role("dialog").get_by_role("combobox").fill("UTC")
    page.keyboard.press("Enter")
    page.goto(dag.url)
    steps.click("Trigger", "Backfill")
    for field, day in (("From", first), ("To", last)):
        page.get_by_text("Select date and time").first.click()
        steps.find(field, "textbox").fill(day)
        steps.click("Date Range")
        expect(steps.find(field, "textbox")).to_be_hidden()


def test_a_backfill_by_the_form(af, lesson, page, request):
    steps = lesson(4)
    dag = af.dag("backfill_tutorial").reset()
    request.addfinalizer(dag.reset)
    fill_in_a_backfill(steps, dag, "2022/10/06", "2022/10/09")
    expect(page.get_by_role("spinbutton")).to_have_value("1")
    steps.find("Run Backfill", "button").click()
    sees(page, "Backfill generated")
    steps.click("Backfills", "Runs")
    lesson(3).shows("Run After", "Start Date")
    assert [run.logical_date.day for run in dag.wait("2022-10-01", "2022-10-31")] == [6, 7, 8, 9]


def test_a_trigger_task_leads_to_its_child(af, lesson, page):
    steps = lesson(5)
    af.dag("conf_target_dag").unpause()
    children = af.trigger("conf_trigger_dag").triggered_runs().wait()
    steps.open_task(children.parent, "conf_trigger_dagrun")
    steps.click("Details")
    page.goto(steps.find("Triggered DAG", "link").evaluate("link => link.href"))
    sees(page, children[0].run_id)
    steps.click("Details")
    steps.shows("Conf")


def test_a_tasks_trigger_rule(lesson, page):
    steps = lesson(9)
    page.goto(steps.add("shop_join.py").url)
    steps.click("Tasks")
    steps.shows("Trigger Rule")
    sees(page, "none_failed_min_one_success")


def test_a_person_answers(af, lesson, page):
    steps = lesson(10)
    steps.add("shop_release.py")
    run = af.trigger("shop_approval").wait_for("approve", "awaiting_input")
    steps.open_task(run, "approve")
    steps.click("Required Action")
    with page.expect_response(lambda reply: reply.request.method == "PATCH"):
        page.get_by_role("button", name="Reject", exact=True).click()
    run = run.wait()
    assert (run.state, run["publish"].state) == ("success", "skipped")


def test_mapped_tasks_and_tags(lesson, page):
    steps = lesson(11)
    run = steps.add("shop_mapped.py").trigger({"days": ["2022-10-02", "2022-10-04"]}).wait()
    steps.open_task(run, "day_total")
    sees(page, "Task Instances [2]")
    page.goto(run["day_total[1]"].log().url)
    sees(page, "Returned value was: 158")
    steps.find("Dags", "link").click()
    expect(page.get_by_role("link", name="conf_target_dag")).to_be_visible()
    steps.click("Add Filter")
    steps.find("Tags", "menuitem").click()
    page.keyboard.type("lesson-11")  # the list shows only the first few tags
    page.get_by_role("option", name="lesson-11").click()
    expect(page.get_by_role("link", name="conf_target_dag")).to_be_hidden()
    sees(page, "shop_mapped")


def test_the_link_to_an_earlier_try_shows_its_log(lesson, page):
    run = lesson(12).add("shop_busy_supplier.py").trigger({"busy_calls": 1}).wait()
    page.goto(run["order_beans"].log(attempt=1).url)
    sees(page, "The supplier is busy")


def test_a_failure_is_found_cleared_and_backfilled_without_the_lab(af, lesson, page, request):
    steps = lesson(17)
    dag = af.dag("sales_tax").reset()
    request.addfinalizer(dag.reset)
    af.cli("variables delete sales_tax_rate")
    run = dag.trigger(logical_date="2022-12-01").wait()
    steps.find("Dags", "link").click()
    page.get_by_test_id("search-dags").fill("sales_tax")
    page.get_by_role("link", name="sales_tax", exact=True).click()
    page.get_by_test_id(f"grid-{run.run_id}-compute_tax").click()
    steps.shows("Logs")
    log = page.locator("code", has_text="Task failed with exception").first
    in_order = "failed with exception.*sales_tax_rate not found.*site-packages.*dags/sales_tax.py"
    expect(log).to_contain_text(re.compile(in_order, re.S))

    assert af.cli("variables set sales_tax_rate 0.08").exit_code == 0
    page.get_by_role("button", name="Press shift+c to clear").click()
    steps.shows("Downstream")
    sees(page, "Affected Tasks: 2")
    with page.expect_response(
        lambda reply: "clearTask" in reply.url and not reply.request.post_data_json["dry_run"]
    ):
        steps.find("Confirm", "button").click()
    tries = {task.task_id: (task.state, task.tries) for task in run.wait()}
    assert tries == {
        "sum_sales": ("success", 1),
        "compute_tax": ("success", 2),
        "report_tax": ("success", 1),
    }

    fill_in_a_backfill(steps, dag, "2022/12/05", "2022/12/07")
    sees(page, "3 runs will be triggered")
    steps.find("Run Backfill", "button").click()
    sees(page, "Backfill generated")
    assert [run.logical_date.day for run in dag.wait()] == [1, 5, 6, 7]
    af.cli("tasks clear sales_tax --task-regex '^report_tax$' --end-date 2022-12-01 --yes")
    dag.wait()
    steps.click("Audit Log")
    sees(page, "cli_task_clear")
    sees(page, "create_backfill")
