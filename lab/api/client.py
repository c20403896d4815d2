"""Airflow's REST API, made from an address and a login."""

from datetime import datetime
from typing import Any

from lab.api import health
from lab.api.assets import Assets
from lab.api.backfills import Backfills
from lab.api.dags import Dags
from lab.api.events import Events
from lab.api.models import Json
from lab.api.plugin import Plugin
from lab.api.runs import Runs
from lab.api.settings import Settings
from lab.api.tasks import Tasks
from lab.api.transport import Server, Transport
from lab.api.xcoms import XComs


class Api:
    """Paths are below `/api/v2`, as in Airflow's REST reference: `api.get("/pools")`.

    The lab's own code uses the typed calls instead, such as `api.runs.get(dag_id, run_id)`.
    """

    def __init__(self, server: Server) -> None:
        self.transport = transport = Transport(server)
        plugin = Plugin(transport) if server.has_plugin else None
        self.plugin = plugin
        self.dags = Dags(transport, plugin)
        self.runs = Runs(transport, plugin)
        self.tasks = Tasks(transport)
        self.xcoms = XComs(transport)
        self.backfills = Backfills(transport, plugin)
        self.assets = Assets(transport)
        self.events = Events(transport)
        self.settings = Settings(transport)

    def get(self, where: str, **query: Any) -> Any:
        return self.transport.request("GET", f"/api/v2{where}", query=query)

    def post(self, where: str, body: Json | None = None) -> Any:
        return self.transport.call("POST", where, body)

    def put(self, where: str, body: Json | None = None) -> Any:
        return self.transport.call("PUT", where, body)

    def patch(self, where: str, body: Json) -> Any:
        return self.transport.call("PATCH", where, body)

    def delete(self, where: str) -> None:
        self.transport.call("DELETE", where)

    def request(self, method: str, where: str, *, body: Json | None = None) -> Any:
        """For an address of the API server that is not below `/api/v2`."""
        return self.transport.request(method, where, body=body)

    def all(self, where: str, key: str, **query: Any) -> list[Json]:
        """Every item of a list, read to its last page: `api.all("/dags", "dags")`."""
        return self.transport.all(where, key, **query)

    def ui(self, where: str = "") -> str:
        """The address of a page in Airflow's UI."""
        return self.transport.server.ui_url + where

    def now(self) -> datetime:
        """The time by Airflow's clock."""
        return self.transport.now()

    def unhealthy_components(self) -> list[str]:
        return [
            name for name, is_up in health.read(self.get("/monitor/health")).items() if not is_up
        ]
