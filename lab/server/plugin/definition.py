"""The lab's Airflow plugin."""

from functools import cached_property

from airflow.configuration import conf
from airflow.plugins_manager import AirflowPlugin

from lab.server.guards.sqlite import OneWriter


class LabPlugin(AirflowPlugin):
    name = "lab"

    @cached_property
    def fastapi_root_middlewares(self) -> list[dict[str, object]]:  # type: ignore[override]
        from lab.server.plugin.sign_in import SignIn

        middlewares: list[dict[str, object]] = [{"name": "sign_in", "middleware": SignIn}]
        if conf.get("database", "sql_alchemy_conn").startswith("sqlite"):
            middlewares.append({"name": "one_writer", "middleware": OneWriter})
        return middlewares

    @cached_property
    def fastapi_apps(self) -> list[dict[str, object]]:  # type: ignore[override]
        """Imported only when asked for, since every task loads this plugin too."""
        from lab.server.plugin import endpoints

        return [{"name": "lab", "app": endpoints.app, "url_prefix": "/lab"}]
