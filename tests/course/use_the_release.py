"""A user's work with the first release, which runs this in their workspace. Airflow stays up."""

import shutil
import sys
from pathlib import Path

import lab
from lab import wait

Path("dags/templated.py").write_text("""
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("templated"):
    BashOperator(task_id="say", bash_command="echo {{ run_id }}")
""")
af = lab.start(runtime=sys.argv[1])
af.connect_slack("team_alerts", channel="#team")
failed = af.trigger("test_slack_notification", run_id="before").wait()
af.slack.wait_for("failed_job", since=failed)
af.api.post("/variables", {"key": "region", "value": "부산"})
af.trigger("templated", run_id="before").wait()
af.sql("CREATE TABLE notes AS SELECT 'from before' AS note")

takings = lab.exercise("takings")
shutil.copy("notebooks/exercises/takings/solution.py", takings.path)
assert takings.check().passed
takings.hint()
af.trigger("ex_takings", run_id="before").wait()

# An editor's checkpoint of the starter, which the release takes for the DAG's file.
checkpoint = Path("dags/mine/.ipynb_checkpoints/takings-checkpoint.py")
checkpoint.parent.mkdir()
shutil.copy("notebooks/exercises/takings/starter.py", checkpoint)
af.api.put(f"/parseDagFile/{af.api.get('/dags/xcom_tutorial')['file_token']}")  # lists the folder
wait.until(
    lambda: af.api.get("/dags/ex_takings")["fileloc"].endswith(checkpoint.name) or None,
    timeout=120,
    give_up=lambda: AssertionError("the release did not read the checkpoint"),
)
