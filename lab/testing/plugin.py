"""How pytest reports a test that uses `af`. pytest_airflow_lab.py registers this at first use."""

import contextlib
from collections.abc import Generator, Iterator
from pathlib import Path

import pytest

from lab.course.session import Airflow
from lab.errors import LabError
from lab.testing.report import what_happened

PACKAGE = Path(__file__).parents[1]
IN_USE = pytest.StashKey[Airflow]()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    airflow = item.stash.get(IN_USE, None)
    if airflow is None:
        return (yield)
    if call.excinfo is None or call.when == "teardown":
        return _masked((yield), airflow)
    if isinstance(call.excinfo.value, LabError):
        _drop_own_frames(call.excinfo)
    report = yield
    if report.failed:
        section = ("What happened in Airflow", what_happened(airflow))
        if hasattr(report.longrepr, "addsection"):  # a section there also reaches JUnit's file
            report.longrepr.addsection(*section)  # type: ignore[union-attr]
        else:
            report.sections.append(section)
    return _masked(report, airflow)


def _masked(report: pytest.TestReport, airflow: Airflow) -> pytest.TestReport:
    """An assertion's values and a test's output may hold a secret, and reach JUnit's file."""
    hide = airflow.workspace.masker()
    report.sections = [(title, hide(text)) for title, text in report.sections]
    if report.failed and (text := hide(report.longreprtext)) != report.longreprtext:
        report.longrepr = text
    return report


def _drop_own_frames(excinfo: pytest.ExceptionInfo[BaseException]) -> None:
    """A LabError's message says more than they do."""
    last = excinfo.tb
    while last.tb_next and PACKAGE not in Path(last.tb_next.tb_frame.f_code.co_filename).parents:
        last = last.tb_next
    last.tb_next = None
    excinfo.traceback = type(excinfo.traceback)(excinfo.tb)


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except LabError as error:
        raise pytest.fail.Exception(f"{type(error).__name__}: {error}", pytrace=False) from None
