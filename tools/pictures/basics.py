"""What Airflow is made of, and when it reads and runs a file."""

from tools.pictures.kit import NORMAL, Box, Picture, across_then_down, down_then_across


def components() -> Picture:
    p = Picture("From a DAG file to a running task", 440)
    left, middle, right = 24, 292, 560

    def place(x: float, row: int) -> Box:
        return Box(x, 64 + row * 136, 176, 80)

    file = p.card(place(left, 0), "**DAG file**", "your Python code,\nin `dags/`")
    you = p.card(place(left, 2), "**You**", "in the UI, or through\nthe REST API")
    processor = p.card(
        place(middle, 0), "**DAG processor**", "parses the file,\nagain and again", "blue"
    )
    api = p.card(place(middle, 2), "**API server**", "serves the UI\nand the REST API", "blue")
    scheduler = p.card(
        place(middle, 1), "**Scheduler**", "decides which task\nmay start next", "blue"
    )
    worker = p.card(place(left, 1), "**Worker**", "runs each task\nin its own process", "blue")
    triggerer = p.card(
        Box(right + 36, 64, 140, 80), "**Triggerer**", "waits for tasks\nthat are deferred", "blue"
    )
    database = p.card(
        place(right, 1), "**Metadata database**", "DAGs, DAG runs\nand task states", "orange"
    )

    p.arrow(file.right(), processor.left())
    p.text((246, 91), "is parsed", "quiet")
    p.arrow(*across_then_down(processor.right(), database.top(-72)))
    p.text((522, 91), "stores the DAG", "quiet")
    p.arrow(you.right(), api.left())
    p.text((246, 363), "trigger", "quiet")
    p.arrow(*across_then_down(api.right(), database.bottom()))
    p.text((558, 363), "stores runs and states", "quiet")
    p.arrow(database.left(), scheduler.right(), both_ways=True)
    p.arrow(scheduler.left(), worker.right())
    p.text((246, 218), "sends\nthe task", "quiet")
    p.arrow(file.bottom(), worker.top())
    p.text((122, 170), "is imported again", "quiet", anchor="start")
    p.arrow(worker.bottom(), (112, 314), (380, 314), api.top())
    p.text((246, 302), "reports the task's state", "quiet")
    p.arrow(triggerer.bottom(), database.top(18), both_ways=True)
    for number, box in enumerate([processor, api, scheduler, worker], 1):
        p.step(box, number)
    return p


def task_states() -> Picture:
    p = Picture("The states of a task instance", 440)

    def place(column: int, y: float, width: float = 118) -> Box:
        return Box(24 + column * 141, y, width, 68)

    p.frame(Box(582, 48, 162, 368))
    p.text((663, 66), "**Final states**")

    def final(row: int, state: str, detail: str) -> Box:
        return p.state(Box(594, 84 + row * 84, 138, 68), state, detail=detail)

    failed = final(0, "failed", "its last try\nfailed")
    success = final(1, "success", "it ended\nwith no error")
    upstream_failed = final(2, "upstream_failed", "it never ran")
    skipped = final(3, "skipped", "it was left out,\nwhich is no error")
    start = p.state(place(0, 168), "not started", detail="waits for its\nupstream tasks")
    scheduled = p.state(place(1, 168), "scheduled", detail="waits for a\nfree slot")
    queued = p.state(place(2, 168), "queued", detail="waits for\na worker")
    running = p.state(place(3, 168, 110), "running", detail="its code\nis running")
    retry = p.state(Box(288, 68, 154, 56), "up_for_retry", detail="waits to try again")
    p.chain(start, scheduled, queued, running, success)
    p.arrow(*down_then_across(running.top(-24), retry.right()))
    p.text((470, 144), "error, with retries left", "quiet", anchor="end")
    p.arrow(*across_then_down(retry.left(), scheduled.top()))
    p.arrow(*down_then_across(running.top(24), failed.left()))
    p.text((552, 105), "error", "quiet")
    p.arrow(*down_then_across(start.bottom(20), upstream_failed.left()))
    p.text((340, 273), "an upstream task failed", "quiet")
    p.arrow(*down_then_across(start.bottom(-20), skipped.left()))
    p.text((340, 357), "an upstream task was skipped, or chose another branch", "quiet")
    p.note("Airflow's UI shows “not started” as “No Status”.")
    return p


def parse_and_run() -> Picture:
    p = Picture("A loop makes tasks at parse time. A mapped task expands at run time.", 460)
    p.frame(Box(24, 54, 346, 382), "**Parse time**: the file is imported")
    p.frame(Box(390, 54, 346, 382), "**Run time**: a DAG run is under way")

    def task(x: float, y: float, name: str) -> Box:
        return p.card(Box(x, y, 126, 30), f"`{name}`")

    p.text((38, 110), "**A loop in the file**", "blue", anchor="start", size=NORMAL)
    p.text((38, 132), '`for item in ["coffee", "bagel"]:`', anchor="start")
    p.text((404, 110), "**Every run has the same tasks**", "blue", anchor="start", size=NORMAL)
    p.text((404, 132), "To change them, change the file.", "quiet", anchor="start")
    for x in (38, 404):
        for number, item in enumerate(["coffee", "bagel"]):
            p.card(Box(x + number * 140, 154, 126, 30), f"`{item}.add_up`", tone="blue")
    p.text((38, 204), "The list is known, so the DAG gets two tasks.", "quiet", anchor="start")
    for x in (24, 390):
        p.line((x, 228), (x + 346, 228), colour="edge", weight=1)

    p.text((38, 252), "**A mapped task**", "orange", anchor="start", size=NORMAL)
    p.text((38, 274), "`day_total.expand(day=list_days())`", anchor="start")
    mapped = p.card(Box(218, 331, 126, 30), "`day_total[ ]`", tone="orange", dashed=True)
    p.chain(task(38, 331, "list_days"), mapped)
    p.text(
        (38, 404),
        "The list does not exist yet,\nso the DAG gets one task.",
        "quiet",
        anchor="start",
    )
    p.text((404, 252), "**One task instance for each item**", "orange", anchor="start", size=NORMAL)
    p.text((404, 274), "The next run may have more, or none.", "quiet", anchor="start")
    source = task(404, 331, "list_days")
    p.text((467, 376), "returns 3 days", "quiet")
    for index in range(3):
        instance = p.card(
            Box(590, 293 + index * 38, 126, 30), f"`day_total[{index}]`", tone="orange"
        )
        p.branch(source.right(), instance.left())
    return p


def kinds_of_test() -> Picture:
    p = Picture("Four kinds of test, and what each one catches", 486)
    for x, heading in (
        (38, "Kind of test"),
        (196, "What it runs (in blue)"),
        (556, "What it catches"),
    ):
        p.text((x, 66), f"**{heading}**", "quiet", anchor="start")
    kinds = [
        (
            "Import test",
            "needs Airflow\ninstalled",
            "Import errors, tasks in\nthe wrong order, and\nbroken team rules",
        ),
        ("Unit test", "needs only\nyour code", "Wrong logic in a function\nor an operator"),
        (
            "`dag.test()`",
            "needs\na database",
            "Wrong templates,\nand tasks that do not\nfit together",
        ),
        (
            "System test",
            "needs a whole\nAirflow",
            "Assets, triggered runs,\nbackfills and alerts\nthat do not work",
        ),
    ]
    for row, (name, needs, catches) in enumerate(kinds):
        y = 82 + row * 92
        p.frame(Box(24, y, 712, 84))
        p.text((38, y + 23), f"**{name}**", anchor="start", size=NORMAL)
        p.text((38, y + 52), needs, "quiet", anchor="start")
        p.text((556, y + 42), catches, anchor="start")

    def dag(row: int, running: set[int], caption: str) -> Box:
        y = 92 + row * 92
        outline = p.rect(Box(196, y, 200, 44), "page", "edge" if row == 1 else "blue", weight=1.5)
        tasks = [Box(208 + number * 66, y + 10, 44, 24) for number in range(3)]
        for number, task in enumerate(tasks):
            if number in running:
                p.rect(task, "blue", radius=4)
            else:
                p.rect(task, "page", "line", radius=4)
        p.chain(*tasks)
        p.text((196, y + 59), caption, "quiet", anchor="start")
        return outline

    dag(0, set(), "The DAG file's top-level code, and no task")
    dag(1, {1}, "One function, with inputs that you choose")
    dag(2, {0, 1, 2}, "All tasks of one DAG run, with no scheduler")
    first = dag(3, {0, 1, 2}, "The scheduler, several DAGs and their alerts")
    second = p.rect(Box(434, first.y, 68, 44), "page", "blue", weight=1.5)
    p.rect(Box(446, first.y + 10, 44, 24), "blue", radius=4)
    p.arrow(first.right(), second.left(), colour="blue")
    p.note("The last two kinds are slower, so write many tests of the first two.")
    return p
