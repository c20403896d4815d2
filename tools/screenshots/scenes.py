"""One function for each picture: it makes the runs, opens the page, and says what to mark."""

import json
import re
from collections.abc import Callable

from playwright.sync_api import Locator, Page

from lab import Airflow, Dag, Run, course
from lab.client import add_dag
from tools.screenshots.camera import Box, Camera, Mark

Scene = Callable[[Airflow, Camera], bytes]
SCENES: dict[str, Scene] = {}


def scene(take: Scene) -> Scene:
    SCENES["ui-" + take.__name__.replace("_", "-")] = take
    return take


@scene
def grid(af: Airflow, camera: Camera) -> bytes:
    first, second = first_reports(af, "2022-10-02", "2022-10-03")
    page = camera.open(af.dag(first.dag_id).url + "/runs")
    widen_grid(page)
    return camera.shoot(
        content(page),
        Mark("A column is one DAG run.", bar(page, first), square(page, first, "report")),
        Mark(
            "A square is one task in that run. Click it for its log.",
            square(page, second, "report"),
            side="below",
        ),
        Mark(
            "These switch between the Grid and Graph views.",
            button(page, "Show Grid"),
            button(page, "Show Graph"),
            side="right",
        ),
        Mark(
            "The switch pauses the DAG. Trigger starts a run.",
            page.get_by_test_id("toggle-pause"),
            page.get_by_test_id("trigger-dag-button"),
        ),
        down_to=page.get_by_role("row").last,
    )


@scene
def log(af: Airflow, camera: Camera) -> bytes:
    [run] = first_reports(af, "2022-10-02")
    page = camera.open(f"{run.url}/tasks/report", height=800)
    page.get_by_text("Post Execute").click()
    return camera.shoot(
        content(page),
        Mark("Click the task's square.", square(page, run, "report"), side="below"),
        Mark("Its Logs tab opens.", tab(page, "Logs"), side="below", margin=-2),
        Mark(
            "Post Execute can hide some of the lines. Click it.",
            page.get_by_text("Post Execute"),
            side="right",
        ),
        Mark(
            "What the task printed is in the log.",
            page.get_by_text("7 orders in all").last,
            side="right",
        ),
    )


@scene
def trigger(af: Airflow, camera: Camera) -> bytes:
    page = camera.open(from_lesson(af, "shop_first_report").unpause().url, height=1000)
    page.get_by_test_id("trigger-dag-button").click()
    page.locator("#element_day").fill("2022-10-04")
    page.locator("#element_day").blur()
    return camera.shoot(
        page.get_by_role("dialog"),
        Mark("Each param of the DAG is a field of the form.", page.locator("#element_day")),
        Mark("Trigger starts the run.", page.get_by_test_id("trigger-dag-submit")),
    )


@scene
def failed_run(af: Airflow, camera: Camera) -> bytes:
    *_, run = first_reports(af, "2022-10-02", "2022-10-03", "yesterday")
    page = camera.open(run.url)
    widen_grid(page)
    failed = page.get_by_role("row").filter(has_text="fetch")
    return camera.shoot(
        content(page),
        Mark(
            "A red bar is a failed run. Click it. If the newest runs are cut off, drag the Grid's "
            "right edge to the right.",
            bar(page, run),
            side="above",
        ),
        Mark(
            "This task failed. Click its name for its log.",
            failed.get_by_role("link", name="fetch"),
            failed.get_by_test_id("state-badge"),
            side="below",
        ),
        Mark(
            "This task never ran, so it has no error to show.",
            page.get_by_test_id("state-badge").filter(has_text="Upstream Failed"),
        ),
        down_to=page.get_by_role("table"),
    )


@scene
def runs(af: Airflow, camera: Camera) -> bytes:
    dag = from_lesson(af, "shop_daily_count").unpause()
    dag.wait()
    page = camera.open(f"{dag.url}/runs")
    return camera.shoot(
        details(page),
        Mark("The Runs tab has a row for each DAG run.", tab(page, "Runs"), side="below"),
        Mark("Run After is when the run was due.", *column(page, "run_after"), side="above"),
        Mark("Start Date is when it really started.", *column(page, "start_date"), side="above"),
    )


@scene
def xcom(af: Airflow, camera: Camera) -> bytes:
    run = af.trigger("xcom_tutorial").wait()
    page = camera.open(f"{run.url}/tasks/pull_info_2/xcom")
    return camera.shoot(
        content(page),
        Mark("Click the task's square.", square(page, run, "pull_info_2"), side="below"),
        Mark(
            "The XCom tab lists what this task pushed.", tab(page, "XCom"), side="above", margin=-2
        ),
        Mark(
            "Each XCom has a key and a value.",
            page.get_by_test_id("table-cell-key"),
            page.get_by_test_id("xcom-value").filter(has_text="warm bagels"),
            side="below",
        ),
        Mark(
            "Rendered Templates shows the command as it ran.",
            tab(page, "Rendered Templates"),
            side="above",
            margin=-2,
        ),
    )


@scene
def backfills(af: Airflow, camera: Camera) -> bytes:
    # While the DAG is paused, the backfill stays in progress.
    af.cli("backfill create --dag-id backfill_tutorial --from-date 2022-10-02 --to-date 2022-10-05")
    page = camera.open(af.dag("backfill_tutorial").url + "/backfills", width=1366)
    return camera.shoot(
        details(page),
        Mark("The Backfills tab lists the DAG's backfills.", tab(page, "Backfills"), side="below"),
        Mark(
            "These are the first and the last date.",
            page.get_by_test_id("table-cell-date_from"),
            page.get_by_test_id("table-cell-date_to"),
            side="below",
        ),
        Mark("This button pauses the backfill.", button(page, "Pause backfill"), side="below"),
        Mark("This button cancels it.", button(page, "Cancel backfill"), side="below"),
    )


@scene
def connections(af: Airflow, camera: Camera) -> bytes:
    af.api.delete("/connections/slack_connection")  # its description has the inbox's port
    af.set_connection("shop_db", "sqlite://shop.db")
    af.set_connection("supplier", "http://supplier.example.com")
    page = camera.open(f"{af.url}/connections")
    ids = page.get_by_test_id("table-cell-connection_id")
    ids.first.wait_for()
    admin = button(page.get_by_test_id("nav-sidebar"), "Admin")
    admin.click()
    return camera.shoot(
        page.locator("body"),
        Mark("Click Admin.", admin, side="below"),
        Mark(
            "Choose Connections. Variables are in the same menu.",
            page.get_by_role("menuitem", name="Connections"),
            side="right",
        ),
        Mark("A DAG names a connection by its ID.", ids.first, margin=-2),
        Mark("Add Connection opens the form for a new one.", button(page, "Add Connection")),
        down_to=page.get_by_role("menu"),
    )


@scene
def required_action(af: Airflow, camera: Camera) -> bytes:
    from_lesson(af, "shop_approval")
    run = af.trigger("shop_approval").wait_for("approve", "awaiting_input")
    page = camera.open(f"{run.url}/tasks/approve/required_actions")
    return camera.shoot(
        content(page),
        Mark("Click the square of the task that waits.", square(page, run, "approve")),
        Mark("Open its Required Action tab.", tab(page, "Required Action"), side="above"),
        Mark(
            "Answer the question, and the run goes on.",
            page.get_by_test_id("hitl-option-Approve"),
            page.get_by_test_id("hitl-option-Reject"),
        ),
    )


@scene
def assets(af: Airflow, camera: Camera) -> bytes:
    from_lesson(af, "shop_retrain").unpause()
    af.trigger("shop_clean").wait().triggered_runs().wait()
    [asset] = af.api.all("/assets", "assets", name_pattern="clean_orders")
    page = camera.open(f"{af.url}/assets/{asset['id']}", height=660)
    producer = page.get_by_test_id("rf__node-dag:shop_clean")
    page.get_by_test_id(f"rf__edge-dag:shop_clean-asset:{asset['id']}").wait_for(state="attached")
    drag(page, Box.around(page.get_by_test_id("asset-graph")), down=150)  # from under the buttons
    return camera.shoot(
        content(page),
        Mark("A task of this DAG updates the asset.", producer, side="above"),
        Mark(
            "This is the asset.",
            page.get_by_test_id(f"rf__node-asset:{asset['id']}"),
            side="above",
        ),
        Mark(
            "This DAG is scheduled on the asset.",
            page.get_by_test_id("rf__node-dag:shop_retrain"),
            side="above",
        ),
        Mark(
            "An asset event, with its source and the run that it started.",
            page.get_by_text("Source:"),
            page.get_by_test_id("card-list").get_by_role("link", name="shop_retrain"),
        ),
        down_to=page.get_by_test_id("card-list"),
    )


@scene
def clear(af: Airflow, camera: Camera) -> bytes:
    run = af.trigger("sales_tax", logical_date="2022-12-01").wait()
    page = camera.open(f"{run.url}/tasks/compute_tax/xcom", height=1000)  # its log shows paths
    button(page, "Press shift+c to clear").click()
    dialog = page.get_by_role("dialog")
    return camera.shoot(
        dialog,
        Mark(
            "Downstream also clears the tasks that wait for this one.",
            button(dialog, "Downstream"),
            side="below",
        ),
        Mark(
            "Read this list: these task instances will run again.",
            dialog.get_by_role("row").filter(has_text="compute_tax"),
            dialog.get_by_role("row").filter(has_text="report_tax"),
        ),
        Mark("Confirm clears them.", button(dialog, "Confirm"), side="above"),
    )


@scene
def backfill(af: Airflow, camera: Camera) -> bytes:
    page = camera.open(af.dag("sales_tax").unpause().url, height=1100)
    page.get_by_test_id("trigger-dag-button").click()
    dialog = page.get_by_role("dialog").first
    dialog.get_by_text("Backfill", exact=True).click()
    for field, day in (("From", "2022/12/05"), ("To", "2022/12/07")):
        dialog.get_by_text("Select date and time").first.click()
        page.get_by_role("textbox", name=field, exact=True).fill(day)
        dialog.get_by_text("Date Range").click()
        page.get_by_role("textbox", name=field, exact=True).wait_for(state="hidden")
    return camera.shoot(
        dialog,
        Mark(
            "Give the first and the last logical date.",
            dialog.get_by_role("group").filter(has_text="From"),
            dialog.get_by_role("group").filter(has_text=re.compile("^To")),
        ),
        Mark(
            "Check this number before you go on.",
            dialog.get_by_text(re.compile(r"\d+ runs? will be triggered")),
        ),
        Mark(
            "Choose what happens to dates that already have a run.",
            dialog.get_by_role("radiogroup", name="Reprocess Behavior"),
        ),
        Mark("Run Backfill creates the runs.", button(dialog, "Run Backfill"), side="above"),
    )


def from_lesson(af: Airflow, dag_id: str) -> Dag:
    """The DAG as the first lesson that defines it writes it, with no runs."""
    defines = re.compile(rf'def {dag_id}\(|DAG\(\s*"{dag_id}"')
    for lesson in sorted((course.home() / "notebooks").glob("*.ipynb")):
        for cell in json.loads(lesson.read_bytes())["cells"]:
            magic, _, code = "".join(cell["source"]).partition("\n")
            if (file := re.fullmatch(r"%%dag (\S+\.py)", magic)) and defines.search(code):
                add_dag.add_text(af._local, file[1], code)
                return af.dag(dag_id).reset()
    raise LookupError(f"No %%dag cell of a lesson defines {dag_id}.")


def first_reports(af: Airflow, *days: str) -> list[Run]:
    dag = from_lesson(af, "shop_first_report")
    return [run.wait() for run in [dag.trigger({"day": day}) for day in days]]


def widen_grid(page: Page) -> None:
    """At a laptop's width the Grid has room for few runs, and the newest are cut off."""
    page.get_by_test_id("task-state-badge").first.wait_for()
    drag(page, Box.around(page.get_by_role("separator")), right=70)


def drag(page: Page, box: Box, right: int = 0, down: int = 0) -> None:
    x, y = box.left + box.width / 2, box.top + box.height / 3  # a separator's middle is a button
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + right, y + down, steps=3)
    page.mouse.up()


def content(page: Page) -> Locator:
    """All but the sidebar."""
    return page.get_by_test_id("main-content")


def details(page: Page) -> Locator:
    """The panel on the right of the Grid."""
    return page.get_by_test_id("details-panel")


def button(within: Page | Locator, name: str) -> Locator:
    return within.get_by_role("button", name=name)


def tab(page: Page, name: str) -> Locator:
    return details(page).get_by_role("link", name=re.compile(rf"^{name}( \(\d+\))?$"))


def bar(page: Page, run: Run) -> Locator:
    return page.locator(f"a[href$='/runs/{run.run_id}/']")


def square(page: Page, run: Run, task_id: str) -> Locator:
    return page.get_by_test_id(f"grid-{run.run_id}-{task_id}")


def column(page: Page, field: str) -> tuple[Locator, Locator]:
    """Its heading and its last cell."""
    heading = page.get_by_role("columnheader").filter(has_text=field.replace("_", " "))
    return heading, page.get_by_test_id(f"table-cell-{field}").last
