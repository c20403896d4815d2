"""The order of the tests, and which of them one xdist worker must run together."""

import pytest


def group_of(item):
    """Tests that share a fixture of their module stay together, so that it is made only once.

    The others of a file that need Airflow are handed out one by one.
    """
    fixtures = item._fixtureinfo.name2fixturedefs.values()
    is_shared = any(definitions[-1].scope == "module" for definitions in fixtures)
    if is_shared or item.get_closest_marker("unit"):
        return item.path.relative_to(item.config.rootpath).with_suffix("").as_posix()
    return None


def rank(item):
    """First what needs no shared Airflow, which once started uses CPU even while it is idle.

    The lessons are next, since they are long and should meet an Airflow as a learner does.
    """
    uses_shared = "workspace" in getattr(item, "fixturenames", ())
    return uses_shared, item.path.name != "test_lessons.py"


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(items):
    tests = [item for item in items if isinstance(item, pytest.Function)]
    for item in tests:
        if not item.get_closest_marker("xdist_group") and (group := group_of(item)):
            item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=rank)
