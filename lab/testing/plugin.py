"""pytest's hooks and fixtures.

pytest loads this wherever the lab is installed, so the rest of the lab is imported only once a
test asks for `af`, and until then nothing is written.
"""

import contextlib
import os
import tempfile
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from lab.errors import LabError

if TYPE_CHECKING:
    from lab.course.session import Airflow
    from lab.testing.shared import SharedAirflow

PACKAGE = Path(__file__).parents[1]
# The state folder, and the id of the process that removes it: under xdist, the controller.
PLACE = pytest.StashKey[tuple[str, int]]()
INTERRUPTED = pytest.StashKey[bool]()
IN_USE = pytest.StashKey["Airflow"]()


@pytest.fixture
def af(request: pytest.FixtureRequest, _lab_airflow: "SharedAirflow") -> Iterator["Airflow"]:
    """A real Airflow on the project at pytest's root, with no runs and every DAG paused."""
    with _plain_errors(), _lab_airflow.turn() as airflow:
        request.node.stash[IN_USE] = airflow
        yield airflow
        # After Ctrl-C this Airflow is about to be removed, and needs no clean-up.
        if not request.config.stash.get(INTERRUPTED, False):
            _lab_airflow.clean_up()


@pytest.fixture(scope="session")
def _lab_airflow(pytestconfig: pytest.Config) -> "SharedAirflow":
    from lab.testing.shared import SharedAirflow

    state, owner = _place(pytestconfig)
    with _plain_errors():
        return SharedAirflow(pytestconfig.rootpath, Path(state), owner)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """In xdist's controller, for each worker."""
    node.workerinput["lab_place"] = _place(node.config)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    airflow = item.stash.get(IN_USE, None)
    if airflow is None or call.excinfo is None or call.when == "teardown":
        return (yield)
    if isinstance(call.excinfo.value, LabError):
        _drop_own_frames(call.excinfo)
    report = yield
    if report.failed:
        from lab.testing.report import what_happened

        section = ("What happened in Airflow", what_happened(airflow))
        if hasattr(report.longrepr, "addsection"):  # a section there also reaches JUnit's file
            report.longrepr.addsection(*section)  # type: ignore[union-attr]
        else:
            report.sections.append(section)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session: pytest.Session) -> Generator[None, object, object]:
    try:
        return (yield)
    except KeyboardInterrupt:
        session.config.stash[INTERRUPTED] = True
        raise


def pytest_unconfigure(config: pytest.Config) -> None:
    state, owner = config.stash.get(PLACE, ("", 0))
    if owner == os.getpid() and Path(state).exists():
        from lab.testing import removal

        removal.remove(Path(state))


def _drop_own_frames(excinfo: pytest.ExceptionInfo[BaseException]) -> None:
    """A LabError's message says more than they do."""
    last = excinfo.tb
    while last.tb_next and PACKAGE not in Path(last.tb_next.tb_frame.f_code.co_filename).parents:
        last = last.tb_next
    last.tb_next = None
    excinfo.traceback = type(excinfo.traceback)(excinfo.tb)


def _place(config: pytest.Config) -> tuple[str, int]:
    if PLACE not in config.stash:
        state = Path(tempfile.gettempdir()).resolve() / f"lab-pytest-{os.urandom(8).hex()}"
        given = getattr(config, "workerinput", {}).get("lab_place")
        config.stash[PLACE] = given or (str(state), os.getpid())
    return config.stash[PLACE]


@contextlib.contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except LabError as error:
        raise pytest.fail.Exception(f"{type(error).__name__}: {error}", pytrace=False) from None
