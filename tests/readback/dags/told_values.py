"""Tasks whose inputs, look-ups and results come in many shapes."""

import pickle
import time
from dataclasses import dataclass
from datetime import timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.triggers.temporal import TimeDeltaTrigger
from airflow.sdk import DAG, BaseHook, BaseOperator, Variable, task, task_group
from airflow.sdk.log import mask_secret


class Nap(BaseOperator):
    """Always defers. A TimeDeltaSensor would not, if it started late."""

    def execute(self, context):
        self.defer(trigger=TimeDeltaTrigger(timedelta(seconds=1)), method_name="wake")

    def wake(self, context, event=None):
        return None


def fetch():
    return [{"loaves": 3}, {"loaves": 4}]


def total(orders):
    return sum(order["loaves"] for order in orders)


with DAG("told_text"):
    PythonOperator(task_id="fetch", python_callable=fetch) >> PythonOperator(
        task_id="total",
        python_callable=total,
        op_kwargs={"orders": "{{ ti.xcom_pull(task_ids='fetch') }}"},
    )

with DAG("told_text_repaired"):
    orders = PythonOperator(task_id="fetch", python_callable=fetch).output
    PythonOperator(task_id="total", python_callable=total, op_kwargs={"orders": orders})


def pull(ti, name):
    return ti.xcom_pull(task_ids="weigh", key=name + "_kg")


with DAG("told_flow", params={"shop": "north"}):

    @task(multiple_outputs=True)
    def weigh():
        return {"flour_kg": 5, "trays": {1: "rye"}}

    @task
    def mix(trays, ti=None, run_id=None, water=2):
        Variable.get("told_absent", default=None)
        return pull(ti, "flour"), Variable.get("told_region")

    mix(weigh()["trays"])
    BashOperator(
        task_id="lines",
        bash_command="echo one; echo {{ params.shop }}",
        on_execute_callback=lambda context: print("not the command's output"),
    )
    BashOperator(task_id="unstored", bash_command="echo one", do_xcom_push=False)
    Nap(task_id="nap")

with DAG("told_mapping"):

    @task
    def sizes(number):
        return list(range(number))

    @task
    def bake(size, flour, oven):
        return size

    @task_group
    def tray(size):
        bake.override(task_id="bake")(size, "rye", 1)

    @task
    def count(loaves):
        return len(loaves)

    three = sizes(3)
    loaves = bake.partial(oven=1).expand(size=three, flour=["rye", "wheat"])
    count(loaves)
    bake.override(task_id="none").partial(oven=1, flour="rye").expand(size=sizes(0))
    tray.expand(size=three)
    BashOperator.partial(task_id="shell").expand_kwargs([{"bash_command": "true"}] * 2)


class Hangs:
    def __repr__(self):
        time.sleep(600)


class Raises(list):
    def __repr__(self):
        raise SystemExit

    __iter__ = __len__ = __repr__


@dataclass
class Login:
    user: str
    password: str


with DAG("told_awkward"):

    @task(do_xcom_push=False, show_return_value_in_logs=False)
    def huge():
        return {"text": "x" * 100_000_000, "rows": [0] * 5_000_000}

    @task
    def odd():
        hangs, raises, loop = Hangs(), Raises([1]), []
        loop.append(loop)
        return [hangs, raises, loop][3]

    @task
    def secret():
        mask_secret(word := "open" + "-sesame")
        login = Login("baker", "pump" + "ernickel")
        url = f"https://shop.example/?k={BaseHook.get_connection('told_db').password}"
        said = Variable.get("told_api_key")
        return int([word, login, url, said])

    huge(), odd(), secret()

with DAG("told_breakpoint"):

    @task
    def stops(loaves):
        breakpoint()
        return loaves

    stops(sizes(2))


class KneadOperator(BaseOperator):
    """Kneads.

    :param minutes: How long to knead, **not** to *rest*. As in ``2 * 5 *``, or ``**``.
    :param rest_first: Whether the dough rests before it is kneaded. Cold dough tears
        without a rest.
    :param bowl: Which bowl to use.
    """

    def __init__(self, *, minutes, rest_first=False, bowl="steel", **kwargs):
        super().__init__(**kwargs)
        self.minutes, self.rest_first, self.bowl = minutes, rest_first, bowl

    def execute(self, context):
        raise RuntimeError("the dough tears")


with DAG("told_arguments", default_args={"bowl": "glass", "owner": "bakery"}):
    KneadOperator(task_id="knead", minutes=10)
    BashOperator(task_id="shell", bash_command="printenv HOME", env={"SHOP": "north"})

with DAG("told_env"):
    BashOperator(task_id="shell", bash_command="printenv HOME", env={"SHOP": "<b>north"})

with DAG("told_late_secret", params={"password": "correct-horse"}):

    @task
    def learn():
        mask_secret(Variable.get("told_region_code"))

    learn()
    BashOperator(task_id="shell", bash_command="true -p {{ params.password }}")

with DAG("told_pickled", default_args={"on_failure_callback": print}):

    @task
    def pickles(task=None):
        wrapped = {"execute", "resume_execution", "render_template_fields"} & vars(task).keys()
        return sorted(wrapped), pickle.loads(pickle.dumps(task.on_failure_callback)) == [print]

    pickles()
