"""The backfill as two `airflow` commands. The DAG file does not change.

In the UI: unpause ex_warehouse, click Trigger, and choose Backfill. Enter the dates, choose
Missing and Errored Runs, keep Max Active Runs at 1, and click Run Backfill.
"""

import subprocess

COMMANDS = r"""
airflow backfill create --dag-id ex_warehouse \
    --from-date 2022-12-01 --to-date 2022-12-05T06:00:00 \
    --reprocess-behavior failed --max-active-runs 1
airflow dags unpause ex_warehouse
"""
subprocess.run(["sh", "-ec", COMMANDS], check=True)
