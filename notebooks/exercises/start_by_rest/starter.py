"""The website runs this for each order, as in: python start_by_rest.py 1042 tea 3"""

import os
import sys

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

body = {"logical_date": None, "conf": {"item": item, "units": int(units)}}
reply = api.post(runs, json=body)
reply.raise_for_status()  # raises an exception if the status code is 400 or higher
