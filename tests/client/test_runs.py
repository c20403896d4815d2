import re
from datetime import date
from textwrap import dedent
from unittest import mock

import httpx
import jwt
import pytest

import lab
from lab.client import add_dag

pytestmark = pytest.mark.both_runtimes

MARKUP = '<script>alert(1)</script><a href="javascript:x">&amp;'
CHAIN = """
    from airflow.sdk import dag, task

    @dag
    def runs_chain():
        @task
        def first(ti, dag_run):
            print("said", dag_run.conf.get("word"))
            ti.xcom_push(key="a/b c", value="123")
            return dag_run.conf.get("word", "nothing")

        @task
        def square(number):
            return number * number

        @task
        def last(dag_run):
            if dag_run.conf.get("fail"):
                raise ValueError("on purpose")

        first() >> square.expand(number=[2, 3]) >> last()

    runs_chain()
"""


@pytest.fixture(scope="module")
def chain(module_af):
    return add_dag.add_text(module_af._local, "runs_chain.py", dedent(CHAIN).lstrip())


@pytest.fixture(scope="module")
def run(module_af, chain):
    return module_af.trigger("runs_chain", conf={"word": MARKUP}).wait()


@pytest.fixture(scope="module")
def failed(module_af, chain):
    return module_af.trigger("runs_chain", conf={"fail": True}).wait()


def test_a_run_has_its_states_conf_and_values(run):
    assert run.state == "success"
    assert run.conf == {"word": MARKUP}
    assert run.logical_date is None
    assert [task.name for task in run.tasks] == ["first", "square[0]", "square[1]", "last"]
    assert run["square[1]"].xcom() == 9
    assert run["first"].xcom(key="a/b c") == "123"
    assert f"said {MARKUP}" in run["first"].log()
    assert [(x.task, x.value) for x in run.xcoms()][-2:] == [("square[0]", 4), ("square[1]", 9)]


def test_markup_in_conf_logs_and_xcom_stays_text(run):
    for view in (run, run["first"].log(), run.xcoms()):
        html = view._repr_html_()
        assert "&lt;script&gt;" in html
        assert "<script" not in html
        assert 'href="javascript' not in html


def test_plain_views_hold_no_id_port_or_clock_time(af, run):
    for view in (af, run, run["first"].log(), run.xcoms(), af.dag("runs_chain")):
        assert not re.search(r"manual__|127\.0\.0\.1|\d\d:\d\d", str(view))


def requests_to_show(view):
    with mock.patch.object(
        httpx.Client, "send", autospec=True, side_effect=httpx.Client.send
    ) as send:
        assert str(view) and view._repr_html_()
    return [call.args[1].url.path for call in send.call_args_list]


@pytest.mark.parametrize("which", ["run", "failed"])
def test_showing_what_a_wait_or_a_helper_gave_makes_no_request(request, af, which):
    run, dag = request.getfixturevalue(which), af.dag("runs_chain")
    views = [run, run["last"], run["last"].log(), run.xcoms(), run.explain(), run.timeline()]
    for view in (*views, run.triggered_runs(), dag, dag.runs()):
        assert requests_to_show(view) == [], type(view)


def test_a_failed_run_that_was_only_loaded_is_not_diagnosed(chain, failed):
    [loaded] = (run for run in chain.runs() if run.run_id == failed.run_id)
    assert requests_to_show(loaded) == []
    assert str(loaded).endswith("`run.explain()` says why it failed.")
    assert "<code>run.explain()</code>" in loaded._repr_html_()
    assert "ValueError: on purpose" in str(failed.refresh())


def test_unknown_names_get_the_nearest(af, run):
    with pytest.raises(lab.NotFound, match="Did you mean 'runs_chain'"):
        af.dag("runs_chian")
    with pytest.raises(lab.NotFound, match="Did you mean 'first'"):
        run["frist"]
    with pytest.raises(lab.NotFound, match="Did you mean 'return_value'"):
        run["first"].xcom("return-value")
    with pytest.raises(lab.NotFound, match="There is no DAG"):
        af.dag("../pools")


def test_a_failed_run_is_a_result_and_a_cleared_task_runs_again(af, chain):
    run = af.trigger("runs_chain", conf='{"fail": true}').wait()
    assert run.state == "failed"
    assert "ValueError: on purpose (dags/mine/runs_chain.py, line 18)" in run["last"].log()
    run["last"].clear()
    again = run.wait()
    assert (again["first"].tries, again["last"].tries) == (1, 2)


@pytest.mark.parametrize(
    "conf", ["{'a': 1}", {"day": date(2022, 1, 1)}, {"x": float("nan")}, [1], {"x": "y" * 10**6}]
)
def test_conf_that_is_not_a_small_json_object_is_refused(af, chain, conf):
    with pytest.raises(lab.BadInput, match="conf"):
        af.trigger("runs_chain", conf=conf)


def test_a_second_run_for_one_date_is_refused_until_a_reset(af, add):
    dag = add("runs_dated.py", "from airflow.sdk import DAG\nwith DAG('runs_dated'): pass")
    af.trigger("runs_dated", logical_date="2022-10-02").wait()
    with pytest.raises(lab.Refused, match="already has a run for 2022-10-02"):
        af.trigger("runs_dated", logical_date=date(2022, 10, 2))
    assert dag.reset().paused
    assert len(dag.runs()) == 0


def test_trigger_unpauses_and_says_so(af, chain, capsys):
    chain.pause()
    assert af.trigger("runs_chain").wait().state == "success"
    assert "Unpaused runs_chain" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("schedule", "how_many"), [("@daily", "start 151 catchup runs"), ("* * * * *", "about 21")]
)
def test_unpausing_never_starts_a_flood(af, add, schedule, how_many):
    dag = add(
        "runs_flood.py",
        f"""
        from datetime import datetime
        from airflow.sdk import DAG
        with DAG("runs_flood", schedule="{schedule}", catchup=True,
                 start_date=datetime(2022, 1, 1), end_date=datetime(2022, 5, 31)): pass
        """,
    )
    with pytest.raises(lab.Refused, match=how_many):
        af.trigger(dag.dag_id)
    assert af.dag(dag.dag_id).paused


def test_an_expired_token_is_renewed(af):
    claims = jwt.decode(af.api.transport._token, options={"verify_signature": False})
    expired = jwt.encode(claims | {"exp": 1}, af.workspace.state.secrets.jwt, "HS512")
    refusal = httpx.get(
        f"{af.url}/api/v2/pools", headers={"Authorization": f"Bearer {expired}"}, trust_env=False
    )
    assert "expired" in refusal.text.lower()
    af.api.transport._token = expired
    assert af.api.get("/pools")["total_entries"] >= 1


def test_lists_are_read_to_their_last_page(af):
    entities = [{"key": f"paged_{number}", "value": "x"} for number in range(230)]
    action = {"action": "create", "action_on_existence": "overwrite", "entities": entities}
    af.api.patch("/variables", {"actions": [action]})
    found = af.api.all("/variables", "variables", variable_key_pattern="paged_")
    assert {variable["key"] for variable in found} == {entity["key"] for entity in entities}


ORDERED = """
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG
with DAG("runs_versions"):
    a, b = EmptyOperator(task_id="a"), EmptyOperator(task_id="b")
"""


def test_an_old_run_keeps_the_graph_of_its_own_version(af, add):
    dag = add("runs_versions.py", ORDERED + "    a >> b\n").reset()
    old = dag.trigger().wait()
    add("runs_versions.py", ORDERED + "    b >> a\n").trigger().wait()
    assert [run.edges for run in dag.runs()] == [(("a", "b"),), (("b", "a"),)]
    assert [task.name for task in old.refresh()] == ["a", "b"]


@pytest.mark.slow
def test_a_mapped_task_is_waited_for_before_it_expands_and_drawn_by_its_worst(af, add):
    add(
        "runs_mapped.py",
        """
        from airflow.sdk import DAG, task
        from airflow.sdk.exceptions import AirflowSkipException
        with DAG("runs_mapped"):
            @task
            def numbers():
                return [0, 1, 2]
            @task
            def sq(number):
                if number < 2:
                    raise [AirflowSkipException, ValueError][number]()
            sq.expand(number=numbers())
        """,
    )
    run = af.trigger("runs_mapped")
    assert "sq[1]" not in [task.name for task in run]
    assert run.wait_for("sq[1]", "failed")["sq[1]"].state == "failed"
    assert run.wait().panel().nodes[-1].state == "failed"
    with pytest.raises(lab.NotFound, match=r"no task 'sq\[7\]'"):
        run.wait_for("sq[7]", "failed")
    with pytest.raises(lab.NotFound, match="Did you mean 'running'"):
        run.wait_for("numbers", "runing")


def test_a_timeout_is_a_number_or_the_default(run):
    assert run.wait(timeout=None).state == "success"
    assert len(run.triggered_runs().wait(timeout=None)) == 0
    for timeout in ("30", -1, float("nan")):
        with pytest.raises(lab.BadInput, match="not a number of seconds"):
            run.wait(timeout=timeout)
