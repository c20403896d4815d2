"""The ends of these logs are from servers that such a plugin had stopped."""

import pytest

from lab.workspace import broken_plugins

EXITS = """Traceback (most recent call last):
  File "/python/airflow/plugins_manager.py", line 124, in _get_plugins
    *_load_plugins_from_plugin_directory(
  File "<frozen importlib._bootstrap>", line 241, in _call_with_frames_removed
  File "{plugins}/sales.py", line 2, in <module>
    sys.exit('SALES_HOME is not set')
SystemExit: SALES_HOME is not set
"""
WRONG_APP = """Traceback (most recent call last):
  File "/python/airflow/api_fastapi/app.py", line 236, in init_plugins
    name = subapp_dict.get("name")
AttributeError: 'str' object has no attribute 'get'
"""
LATER_ERROR = "Traceback (most recent call last):\nMemoryError\n"
NO_PLUGIN = "Read `lab logs api-server`, then run `lab down` and `lab up`."


@pytest.mark.parametrize(
    ("log", "start"),
    [
        (EXITS, "A plugin failed at plugins/sales.py, line 2."),
        (WRONG_APP, "A plugin may be the cause: plugins/macros.py, plugins/sales.py."),
        (None, "A plugin may be the cause: plugins/macros.py, plugins/sales.py."),
        (EXITS + LATER_ERROR, NO_PLUGIN),
    ],
)
def test_the_next_step_names_the_plugin(own_workspace, log, start):
    plugins = own_workspace.project.plugins
    plugins.mkdir()
    for name in ("macros.py", "sales.py"):
        (plugins / name).touch()
    log = log and log.format(plugins=plugins)
    assert broken_plugins.next_step(own_workspace, "api-server", log).startswith(start)


def test_a_project_without_plugins_hears_of_none(own_workspace):
    assert broken_plugins.next_step(own_workspace, "api-server") == NO_PLUGIN
