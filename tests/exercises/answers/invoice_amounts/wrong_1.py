# expect: The run still succeeds, so assert the amount
from include.prices import delivery_fee


def test_edge():
    assert delivery_fee(50) == 0


def test_green(dagbag, airflow_db):
    assert dagbag.dags["make_invoice"].test(run_conf={"day": "2022-10-01"}).state == "success"
