"""In a team's repository, no schedule starts unasked, and no server keeps old code."""

import pytest

import lab
from lab import runtime
from lab.course.layout import project_at
from lab.runtime import restarts

pytestmark = pytest.mark.both_runtimes

SCHEDULED = """
from datetime import datetime
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Variable

for name, end in {"asked": 3, "switched": 2, "commanded": 2, "flood": None}.items():
    dates = {"start_date": datetime(2024, 1, 1), "end_date": end and datetime(2024, 1, end)}
    with DAG(name, schedule="@daily", catchup=True, **dates):
        EmptyOperator(task_id="work")

with DAG("regional"):
    EmptyOperator(task_id=Variable.get("region"))
"""
HELD = """
from airflow.sdk import DAG, task
from include import rates, wording
from include.waiting import Wait

with DAG("held"):
    task(task_id="rate")(lambda: [rates.RATE, rates.UNIT, wording.WORD])()
    Wait(task_id="wait")
"""
SHAPED = """
import os
from pathlib import Path
from airflow.sdk import DAG, task

with DAG("by_environment"):
    task(task_id=os.getenv("STAGE", "old"))(lambda: 1)()
with DAG("by_home"):
    task(task_id=Path(os.environ["AIRFLOW_HOME"], "include/step.txt").read_text())(lambda: 1)()
"""
WAITING = """
from airflow.sdk import BaseOperator
from airflow.triggers.base import BaseTrigger, TriggerEvent

class Answer(BaseTrigger):
    def serialize(self):
        return "include.waiting.Answer", {}

    async def run(self):
        yield TriggerEvent("old")

class Wait(BaseOperator):
    def execute(self, context):
        self.defer(trigger=Answer(), method_name="done")

    def done(self, context, event):
        return event
"""
SETTINGS = "airflow:\n  variables:\n    - variable_name: region\n      variable_value: {}\n"
RATES = """
from pathlib import Path
RATE, UNIT = "old", Path(__file__).with_name("unit.txt").read_text()
"""
FILES = {
    "dags/scheduled.py": SCHEDULED,
    "dags/held.py": HELD,
    "dags/shaped.py": SHAPED,
    "plugins/team.py": "import include.rates\n",
    "include/rates.py": RATES,
    "include/step.txt": "first",
    "include/unit.txt": "old",
    "include/waiting.py": WAITING,
    "include/wording.py": "WORD = 'old'\n",
    "airflow_settings.yaml": SETTINGS.format("seoul"),
}


@pytest.fixture(scope="module")
def team(cold_start, request, tmp_path_factory):
    root = tmp_path_factory.mktemp("team") / "우리 repo"
    for name, content in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    try:
        yield lab.start(project=root, runtime=request.config.getoption("--runtime"))
    finally:
        runtime.reset(project_at(root))


def kinds(af, dag_id):
    return sorted(run.run_type for run in af.dag(dag_id).wait())


def test_a_changed_settings_file_shapes_the_next_run(team):
    for region in ("busan", "seoul"):
        (team.workspace.root / "airflow_settings.yaml").write_text(SETTINGS.format(region))
        assert [task.task_id for task in team.trigger("regional").wait()] == [region]


def test_a_file_that_is_read_through_airflows_home_counts(team):
    team.dag("by_home")
    (team.workspace.root / "include" / "step.txt").write_text("second")
    assert list(team.dag("by_home").operators) == ["second"]


def test_only_the_asked_runs_start_and_edits_that_servers_hold_restart_them(team, capsys):
    def results(run):
        run = run.wait()
        return [*run["rate"].xcom(), run["wait"].xcom()]

    def edit(name):
        file = team.workspace.root / "include" / name
        file.write_text(file.read_text().replace("old", "new"))
        return restarts.changes(team.workspace)

    run = team.trigger("held")
    team.trigger("asked").wait()
    assert 'until you call `af.dag("asked").unpause()`' in capsys.readouterr().err
    team.backfill("asked", "2024-01-02", "2024-01-02").wait()
    assert results(run) == ["old"] * 4

    assert edit("wording.py") == []  # only parses and tasks import it
    assert edit("waiting.py") == ["include/waiting.py"]
    assert "include/rates.py" in edit("rates.py")
    assert "include/unit.txt" in edit("unit.txt")
    (team.workspace.root / ".env").write_text("STAGE=new\n")
    assert results(run.clear()) == ["new"] * 4
    assert "Restarted Airflow, to load a change to include/rates.py" in capsys.readouterr().err
    assert restarts.changes(team.workspace) == []

    assert list(team.dag("by_environment").operators) == ["new"]

    dag = team.dag("asked")
    assert (dag.paused, dag.schedule_held) == (False, True)
    assert kinds(team, "asked") == ["backfill", "manual"]
    assert "The lab has turned its schedule off" in str(dag.explain())
    assert team.api.get("/dags/asked")["next_dagrun_run_after"] is None  # as the UI shows it
    dag.unpause()
    assert kinds(team, "asked")[-1] == "scheduled"


def test_the_switch_in_the_ui_starts_a_held_schedule(team):
    team.trigger("switched").wait()
    for paused in (True, False):
        team.api.patch("/dags/switched?update_mask=is_paused", {"is_paused": paused})
    assert kinds(team, "switched") == ["manual", "scheduled", "scheduled"]
    team.dag("switched").reset().trigger()
    assert kinds(team, "switched") == ["manual"]
    team.api.patch("/dags?dag_id_pattern=switched", {"is_paused": False})  # several at once
    assert kinds(team, "switched") == ["manual", "scheduled", "scheduled"]


def test_of_the_commands_only_unpause_starts_a_held_schedule(team):
    team.trigger("commanded").wait()
    assert team.cli("dags reserialize").exit_code == 0
    assert kinds(team, "commanded") == ["manual"]
    assert team.cli("dags unpause commanded").exit_code == 0
    assert kinds(team, "commanded") == ["manual", "scheduled", "scheduled"]


def test_a_flood_is_refused_only_when_the_schedule_would_start(team):
    assert team.trigger("flood").wait().state == "success"
    with pytest.raises(lab.Refused, match="catchup runs, so its schedule stays off"):
        team.dag("flood").unpause()
    assert kinds(team, "flood") == ["manual"]
