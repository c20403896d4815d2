"""What a task waits for: its upstream tasks, a sensor's condition, or a limit."""

from tools.pictures.kit import NORMAL, WAITING_MARKS, Box, Picture

UPSTREAM = [
    ("success", "success"),
    ("success", "skipped"),
    ("skipped", "skipped"),
    ("success", "failed"),
]
# What becomes of a task after each of those pairs.
OUTCOMES = {
    "all_success": ["runs", "skipped", "skipped", "upstream_failed"],
    "none_failed_min_one_success": ["runs", "runs", "skipped", "upstream_failed"],
    "none_failed": ["runs", "runs", "runs", "upstream_failed"],
    "all_done": ["runs", "runs", "runs", "runs"],
    "one_failed": ["skipped", "skipped", "skipped", "runs"],
}
DEFAULT_LIMITS = {"parallelism": 32, "max_active_runs": 16, "max_active_tasks": 16}


def trigger_rules() -> Picture:
    p = Picture("Does the task run? Its trigger rule and its upstream tasks decide.", 414)

    def cell(column: int, y: float, height: float) -> Box:
        return Box(264 + column * 117, y, 111, height)

    p.text((38, 86), "**The two upstream tasks**\n**ended as**", anchor="start", size=NORMAL)
    for column, states in enumerate(UPSTREAM):
        for row, state in enumerate(states):
            p.state(cell(column, 58 + row * 30, 26), state)
        x, y = cell(column, 118, 0).centre
        p.arrow((x, y), (x, y + 26))
    for row, (rule, outcomes) in enumerate(OUTCOMES.items()):
        y = 146 + row * 50
        p.frame(Box(24, y, 712, 44))
        default = " (the default)" if rule == "all_success" else ""
        p.text((38, y + 22), f"**`{rule}`**{default}", anchor="start")
        for column, outcome in enumerate(outcomes):
            box = cell(column, y + 7, 30)
            if outcome == "runs":
                p.card(box, "**runs**", tone="blue")
            else:
                p.rect(box, outcome, opacity=0.16)
                p.text(box.centre, outcome)
    return p


def sensor_slots() -> Picture:
    p = Picture("Which sensor holds a worker slot while it waits", 404)
    start, arrival, end = 206, 644, 722
    for row, (name, setting) in enumerate(
        [
            ("Poke", "the default"),
            ("Reschedule", '`mode="reschedule"`'),
            ("Deferrable", "`deferrable=True`"),
        ]
    ):
        y = 78 + row * 84
        p.frame(Box(24, y, 712, 76))
        p.text((38, y + 28), f"**{name}**", anchor="start", size=NORMAL)
        p.text((38, y + 48), setting, "quiet", anchor="start")
    p.line((arrival, 68), (arrival, 322), dashed=True)
    p.text((arrival, 57), "the file arrives", "quiet")

    def holds(left: float, right: float, y: float, words: str) -> None:
        p.state(Box(left, y - 16, right - left, 32), "running", words)

    def waits(left: float, right: float, y: float, state: str) -> None:
        p.line((left, y), (right, y), colour=state, weight=3)
        p.text(((left + right) / 2, y - 13), f"{WAITING_MARKS[state]} {state}")

    holds(start, end - 16, 116, "**running**: it pokes, sleeps and pokes again")
    for left in (start, 430, 654):
        holds(left, left + 52, 200, "poke")
        if left < arrival:
            waits(left + 52, left + 224, 200, "up_for_reschedule")
    waits(start + 52, 654, 284, "deferred")
    p.text((456, 299), "the triggerer watches for the file", "quiet")
    holds(start, start + 52, 284, "poke")
    holds(654, 706, 284, "ends")
    p.arrow((start, 338), (end, 338))
    p.text((start - 10, 338), "time", "quiet", anchor="end")
    p.rect(Box(24, 364, 36, 22), "running", radius=6)
    p.text((68, 375), "A thick bar is `running`, and holds a slot.", "quiet", anchor="start")
    p.line((380, 375), (416, 375), weight=3)
    p.text((424, 375), "A thin line holds no slot.", "quiet", anchor="start")
    return p


def limits() -> Picture:
    p = Picture("A task starts only when every limit around it has room", 452)

    def limit(box: Box, name: str, setting: str, counts: str) -> None:
        p.text((box.x + 12, box.y + 18), f"**{name}**", anchor="start", size=NORMAL)
        p.text((box.x + 12, box.y + 37), f"`{setting}`", anchor="start")
        words = f"{DEFAULT_LIMITS[setting]} {counts}"
        p.text((box.x + 12, box.y + 55), words, "quiet", anchor="start")

    limit(p.frame(Box(24, 54, 712, 354)), "Scheduler", "parallelism", "tasks at once")
    for name, box in (("DAG A", Box(222, 68, 326, 328)), ("DAG B", Box(558, 68, 168, 328))):
        limit(p.rect(box, "page", "line", weight=1.5), name, "max_active_runs", "runs at once")
    runs = [Box(x, 142, 150, 244) for x in (231, 389, 567)]
    for box in runs:
        limit(p.frame(box), "DAG run", "max_active_tasks", "tasks at once")
    p.rect(Box(34, 218, 499, 74), "orange-tint", "orange", weight=1.5)
    p.text((44, 237), "**`max_active_tis_per_dag`**", "orange", anchor="start")
    p.text((44, 265), "one task, over all runs\nhere: 1 at once", anchor="start")
    p.rect(Box(34, 302, 677, 74), "blue-tint", "blue", weight=1.5)
    p.text((44, 321), "**Pool**", "blue", anchor="start", size=NORMAL)
    p.text((44, 349), "tasks of any DAG\nhere: 1 slot", anchor="start")
    tasks = [("load", "running"), ("load", "scheduled"), ("report", "running")]
    for run, (name, state), of_call in zip(
        runs, tasks, ("scheduled", "scheduled", "running"), strict=True
    ):
        p.state(Box(run.x + 20, 231, 110, 48), state, f"**`{name}`**", state)
        p.state(Box(run.x + 20, 315, 110, 48), of_call, "**`call`**", of_call)
    p.note(
        "The numbers 32 and 16 are Airflow's defaults. "
        "A task that waits for a slot stays `scheduled`."
    )
    return p
