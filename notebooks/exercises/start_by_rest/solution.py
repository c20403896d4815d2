"""The website runs this for each order, as in: python start_by_rest.py 1042 tea 3"""

import os
import sys
import time

import requests

order_number, item, units = sys.argv[1:]

url = os.environ["AIRFLOW_API_URL"]
login = {
    "username": os.environ["AIRFLOW_API_USERNAME"],
    "password": os.environ["AIRFLOW_API_PASSWORD"],
}
token = requests.post(f"{url}/auth/token", json=login).json()["access_token"]
api = requests.Session()
api.headers["Authorization"] = f"Bearer {token}"
runs = f"{url}/api/v2/dags/order_invoice/dagRuns"

run_id = f"order-{order_number}"
body = {"dag_run_id": run_id, "logical_date": None, "conf": {"item": item, "units": int(units)}}
reply = api.post(runs, json=body)
if reply.status_code != 409:  # 409: an earlier call has created this order's run
    reply.raise_for_status()

for _ in range(600):  # a paused DAG's run stays queued, so do not wait forever
    state = api.get(f"{runs}/{run_id}").json()["state"]
    if state in ("success", "failed"):
        break
    time.sleep(1)

print(f"{run_id}: {state}")
sys.exit(0 if state == "success" else 1)
