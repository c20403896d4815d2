"""Loads each day's sales from the shop's cash registers, and reports revenue to the owner."""

from functools import partial

import pendulum
from airflow.providers.slack.hooks.slack_webhook import SlackWebhookHook
from airflow.sdk import Param, dag, task
from shop import database
from slack_alerts import notify_failure

default_args = {"on_failure_callback": partial(notify_failure, conn_id="ex_on_call_slack")}


@dag(
    schedule="@daily",
    start_date=pendulum.datetime(2022, 11, 1, tz="UTC"),
    end_date=pendulum.datetime(2022, 11, 11, tz="UTC"),  # keeps the story in 2022; do not change
    default_args=default_args,
    tags=["lesson-07"],
)
def ex_on_call():
    @task
    def fetch(ds=None):
        query = "SELECT till, item, amount FROM ex_tills WHERE day = ?"
        with database() as db:
            return [list(line) for line in db.execute(query, [ds])]

    @task
    def load(lines, ds=None):
        sales = []
        for register, item, amount in lines:
            if amount.isdigit():
                sales.append((ds, item, int(amount)))
            else:
                print(f"Skipped a cancelled order: {item} at the {register} register")
        with database() as db:
            db.executemany("INSERT INTO ex_till_sales VALUES (?, ?, ?)", sales)
        print(f"Loaded {len(sales)} of {len(lines)} lines")

    @task
    def audit(ds=None):
        query = "SELECT sum(amount) FROM ex_till_sales WHERE day = ?"
        with database() as db:
            [revenue] = db.execute(query, [ds]).fetchone()
        if not revenue:
            raise ValueError(f"No sales on {ds}")
        return revenue

    load(fetch()) >> audit()


@dag(
    params={
        "first_day": Param(type="string", format="date"),
        "last_day": Param(type="string", format="date"),
    },
    default_args=default_args,
    tags=["lesson-07"],
)
def ex_on_call_report():
    @task
    def send(params):
        first, last = params["first_day"], params["last_day"]
        query = "SELECT sum(amount) FROM ex_till_sales WHERE day BETWEEN ? AND ?"
        with database() as db:
            [revenue] = db.execute(query, [first, last]).fetchone()
        hook = SlackWebhookHook(slack_webhook_conn_id="ex_on_call_slack")
        hook.send(text=f"Revenue from {first} to {last}: ${revenue}")
        return revenue

    send()


ex_on_call()
ex_on_call_report()
