from pathlib import Path

from lab.exercises import Checker, Fault, check_tests

REPOSITORY = Path(__file__).parents[2] / "samples" / "shop_repo"
FAULTS = [
    Fault(
        when="a total of exactly 50 pays for delivery",
        file="include/prices.py",
        old="total >= 50",
        new="total > 50",
        look="Test `delivery_fee` at the boundary of its rule.",
    ),
    Fault(
        when="`add_delivery` subtracts the fee",
        file="dags/make_invoice.py",
        old="total + delivery_fee(total)",
        new="total - delivery_fee(total)",
        look="The run still succeeds, so assert the amount. Choose a day whose fee is not 0.",
    ),
    Fault(
        when="the DAG ignores the run's `day`",
        file="dags/make_invoice.py",
        old='day="{{ params.day }}"',
        new='day="2022-10-02"',
        look="Only a run renders the template. Use `dag.test()` with a day other than the default.",
    ),
]


def check(it: Checker) -> None:
    check_tests(it, REPOSITORY, FAULTS)
